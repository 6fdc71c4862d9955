#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "bundle/cameras/camera_problem.h"
#include "bundle/solver/linear/stored_product.h"
#include "bundle/solver/linear/stored_steps.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bundle/solver/linear/stored_product_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rayweld::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Takes whole points in batches that stay in the first-level cache, in short flat loops. A loop
/// over each point's few observations would end unpredictably, and a long one would not overlap.
template <class Residual>
void MultiplyStored(const StoredRun& run) {
  using ViewStep = Linearization<Residual>::ViewStep;
  constexpr int kSize = Residual::kViewSize;
  constexpr int kBatch = 64;  // Observations, at least.
  const hn::CappedTag<float, 8> d;
  constexpr int kLanes = static_cast<int>(hn::MaxLanes(d));
  constexpr int kWhole = kSize / kLanes * kLanes;
  const auto* steps = static_cast<const Staggered<ViewStep>*>(run.view_steps);
  auto* sums = static_cast<ViewStep*>(run.sums);

  struct Scratch {
    Vec2f u;
    Vec3f pull;  ///< Of the point whose first observation this is.
    int first;   ///< The first observation of this one's point.
  };
  std::vector<Scratch> scratch;
  for (int begin = run.begin, end = 0; begin < run.end; begin = end) {
    end = std::min(begin + kBatch, run.end);
    while (end < run.end && run.point_of[end] == run.point_of[end - 1]) ++end;
    const int count = end - begin;
    scratch.resize(std::max<std::size_t>(scratch.size(), count));
    Scratch* HWY_RESTRICT own = scratch.data();
    const auto* records = static_cast<const ReducedJacobians<Residual>*>(run.records) + begin;
    const std::uint32_t* view_of = run.view_of + begin;
    const std::uint32_t* point_of = run.point_of + begin;
    // The three loops each fetch a third of the next batch, so that memory is never idle.
    const auto* later =
        reinterpret_cast<const char*>(end + count <= run.end ? records + count : records);
    const auto look_ahead = [&later] {
      __builtin_prefetch(later);
      later += sizeof(ReducedJacobians<Residual>) / 3;
    };

    for (int a = 0; a < count; ++a) {
      look_ahead();
      const auto& c = records[a].c;
      const ViewStep& x = steps[view_of[a]].Load();
      for (int row = 0; row < 2; ++row) {
        auto products = hn::Mul(hn::LoadU(d, &c(row, 0)), hn::LoadU(d, &x[0]));
        for (int k = kLanes; k < kWhole; k += kLanes) {
          products = hn::MulAdd(hn::LoadU(d, &c(row, k)), hn::LoadU(d, &x[k]), products);
        }
        float u = hn::GetLane(hn::SumOfLanes(d, products));
        for (int k = kWhole; k < kSize; ++k) u += c(row, k) * x[k];
        own[a].u[row] = u;
      }
      own[a].pull = {};
    }

    for (int a = 0, first = 0; a < count; ++a) {
      look_ahead();
      const auto& q = records[a].q;
      first = point_of[a] == point_of[std::max(a - 1, 0)] ? first : a;
      own[a].first = first;
      for (int k = 0; k < 3; ++k)
        own[first].pull[k] += q(0, k) * own[a].u[0] + q(1, k) * own[a].u[1];
    }

    for (int a = 0; a < count; ++a) {
      look_ahead();
      const auto& [c, q] = records[a];
      const Vec3f& pull = own[own[a].first].pull;
      const float top = own[a].u[0] - q(0, 0) * pull[0] - q(0, 1) * pull[1] - q(0, 2) * pull[2];
      const float low = own[a].u[1] - q(1, 0) * pull[0] - q(1, 1) * pull[1] - q(1, 2) * pull[2];
      ViewStep& sum = sums[view_of[a]];
      for (int k = 0; k < kWhole; k += kLanes) {
        const auto more =
            hn::MulAdd(hn::Set(d, top), hn::LoadU(d, &c(0, k)), hn::LoadU(d, &sum[k]));
        hn::StoreU(hn::MulAdd(hn::Set(d, low), hn::LoadU(d, &c(1, k)), more), d, &sum[k]);
      }
      for (int k = kWhole; k < kSize; ++k) sum[k] += top * c(0, k) + low * c(1, k);
    }
  }
}

/// The last vector of a row overlaps the one before it.
template <class Residual>
void SumShares(const StoredChunk& chunk) {
  using Record = ReducedJacobians<Residual>;
  constexpr int kSize = Residual::kViewSize;
  const hn::CappedTag<float, 8> d;
  constexpr int kLanes = static_cast<int>(hn::MaxLanes(d));
  const auto* records = reinterpret_cast<const Record*>(chunk.records);
  std::array<float, kSize> gradient;
  std::array<float, kSize> diagonal;
  for (int first = 0; first < kSize; first += kLanes) {
    const int column = std::min(first, kSize - kLanes);
    auto slopes = hn::Zero(d);
    auto squares = hn::Zero(d);
    for (std::size_t i = 0; i < chunk.terms.size(); ++i) {
      const Record& record = records[LowIndex(chunk.terms[i])];
      const auto top = hn::LoadU(d, &record.c(0, column));
      const auto low = hn::LoadU(d, &record.c(1, column));
      const Vec2f& error = chunk.errors[i];
      slopes += hn::MulAdd(top, hn::Set(d, error[0]), hn::Mul(low, hn::Set(d, error[1])));
      squares += hn::MulAdd(top, top, hn::Mul(low, low));
    }
    hn::StoreU(slopes, d, &gradient[column]);
    hn::StoreU(squares, d, &diagonal[column]);
  }
  for (int k = 0; k < kSize; ++k) chunk.shares[k] = {gradient[k], diagonal[k]};
}

HWY_FLATTEN void SumSharesOnTarget(const StoredChunk& chunk) {
  if (chunk.view_size == FloatRadial::kViewSize) SumShares<FloatRadial>(chunk);
  if (chunk.view_size == FloatCentred::kViewSize) SumShares<FloatCentred>(chunk);
  if (chunk.view_size == FloatGeneral::kViewSize) SumShares<FloatGeneral>(chunk);
  if (chunk.view_size == FloatFull::kViewSize) SumShares<FloatFull>(chunk);
}

HWY_FLATTEN void MultiplyStoredOnTarget(const StoredRun& run) {
  if (run.view_size == FloatRadial::kViewSize) MultiplyStored<FloatRadial>(run);
  if (run.view_size == FloatCentred::kViewSize) MultiplyStored<FloatCentred>(run);
  if (run.view_size == FloatGeneral::kViewSize) MultiplyStored<FloatGeneral>(run);
  if (run.view_size == FloatFull::kViewSize) MultiplyStored<FloatFull>(run);
}

}  // namespace rayweld::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rayweld {
HWY_EXPORT(SumSharesOnTarget);
HWY_EXPORT(MultiplyStoredOnTarget);

void SumSharesWithSimd(const StoredChunk& chunk) { HWY_DYNAMIC_DISPATCH(SumSharesOnTarget)(chunk); }

void MultiplyStoredWithSimd(const StoredRun& run) {
  HWY_DYNAMIC_DISPATCH(MultiplyStoredOnTarget)(run);
}

}  // namespace rayweld
#endif
