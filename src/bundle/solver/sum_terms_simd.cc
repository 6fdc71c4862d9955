#include <algorithm>
#include <array>
#include <utility>

#include "bundle/cameras/full_reprojection.h"
#include "bundle/solver/linear/direct_steps.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bundle/solver/sum_terms_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rayweld::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// A vector holds part of a row of the block, and all rows stay in registers. The last vector of a
/// row overlaps the one before it.
template <int kViewSize>
void SumTermsOfSize(const float* records, std::span<const std::uint64_t> terms, int first_row,
                    int first_column, float* block) {
  constexpr std::size_t kSize = kViewSize;
  constexpr std::size_t kBand = BandSize(kViewSize);
  constexpr auto kStride = RoundUp<std::size_t>(2 * kSize + 6, 4);
  std::array<Mat<float, 2, 2>, kMaxChunkLength> middles;
  const auto prefetch = [&](std::uint64_t term) {
    for (const auto& [place, first] :
         {std::pair(HighIndex(term), first_row), std::pair(LowIndex(term), first_column)}) {
      const float* record = records + place * kStride;
      if constexpr (kBand == kSize) {
        Prefetch(*reinterpret_cast<const std::array<float, kStride>*>(record));
      } else {
        for (const float* part : {record + first, record + kSize + first, record + 2 * kSize})
          __builtin_prefetch(part);
      }
    }
  };
  for (std::size_t i = 0; i < std::min<std::size_t>(kPrefetchDistance, terms.size()); ++i) {
    prefetch(terms[i]);
  }
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (i + kPrefetchDistance < terms.size()) prefetch(terms[i + kPrefetchDistance]);
    const auto q = [&](int place) {
      const float* p = records + place * kStride + 2 * kSize;
      return Mat<float, 2, 3>{p[0], p[1], p[2], p[3], p[4], p[5]};
    };
    middles[i] = TermMiddle(terms[i], q(HighIndex(terms[i])), q(LowIndex(terms[i])));
  }
  const hn::CappedTag<float, 8> d;
  for (std::size_t first = 0; first < kBand; first += hn::Lanes(d)) {
    const std::size_t column = std::min(first, kBand - hn::Lanes(d));
    std::array<decltype(hn::Zero(d)), kBand> rows;
    for (auto& row : rows) row = hn::Zero(d);
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const float* a = records + HighIndex(terms[i]) * kStride + first_row;
      const float* b = records + LowIndex(terms[i]) * kStride + first_column + column;
      const auto b0 = hn::LoadU(d, b);
      const auto b1 = hn::LoadU(d, b + kSize);
      const Mat<float, 2, 2>& m = middles[i];
      const auto top = hn::MulAdd(hn::Set(d, m[0]), b0, hn::Mul(hn::Set(d, m[1]), b1));
      const auto low = hn::MulAdd(hn::Set(d, m[2]), b0, hn::Mul(hn::Set(d, m[3]), b1));
      for (std::size_t row = 0; row < kBand; ++row) {
        rows[row] = hn::MulAdd(hn::Set(d, a[row]), top,
                               hn::MulAdd(hn::Set(d, a[kSize + row]), low, rows[row]));
      }
    }
    for (std::size_t row = 0; row < kBand; ++row) {
      hn::StoreU(rows[row], d, block + row * kBand + column);
    }
  }
}

HWY_FLATTEN void SumTermsOnTarget(const float* records, std::span<const std::uint64_t> terms,
                                  int view_size, int row, int column, float* block) {
  constexpr int kRadial = kPoseSize + kRadialSlots;
  constexpr int kCentred = kPoseSize + kCentredSlots;
  constexpr int kGeneral = kPoseSize + kCommonSlots;
  if (view_size == kRadial) SumTermsOfSize<kRadial>(records, terms, 0, 0, block);
  if (view_size == kCentred) SumTermsOfSize<kCentred>(records, terms, 0, 0, block);
  if (view_size == kGeneral) SumTermsOfSize<kGeneral>(records, terms, 0, 0, block);
  if (view_size == kFullViewSize) SumTermsOfSize<kFullViewSize>(records, terms, row, column, block);
}

}  // namespace rayweld::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rayweld {
HWY_EXPORT(SumTermsOnTarget);

void SumTermsWithSimd(const float* records, std::span<const std::uint64_t> terms, int view_size,
                      int first_row, int first_column, float* block) {
  HWY_DYNAMIC_DISPATCH(SumTermsOnTarget)(records, terms, view_size, first_row, first_column, block);
}

}  // namespace rayweld
#endif
