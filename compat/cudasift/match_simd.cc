// Float dot products on the CPU. Each lane holds a query, and candidates are broadcast.
#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>

#include "points.h"
#include "processor.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "match_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudasift::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;

constexpr int kLanes = static_cast<int>(hn::MaxLanes(Floats()));
constexpr int kQueries = 2 * kLanes;
constexpr int kCandidates = 5;  // Ten sums and their operands fit in the 16 registers of AVX2.

void MatchGroup(std::span<SiftPoint> queries, std::span<const SiftPoint> candidates) {
  const Floats d;
  alignas(64) std::array<std::array<float, kQueries>, kDimensions> columns{};
  for (std::size_t q = 0; q < queries.size(); ++q) {
    for (int k = 0; k < kDimensions; ++k) columns[k][q] = queries[q].data[k];
  }
  std::array<Leaders, kQueries> leaders;
  alignas(64) std::array<float, kQueries> seconds{};
  const int count = static_cast<int>(candidates.size());
  for (int first = 0; first < count; first += kCandidates) {
    std::array<const float*, kCandidates> rows;
    std::array<std::array<hn::Vec<Floats>, 2>, kCandidates> dots;
    for (int c = 0; c < kCandidates; ++c) {
      rows[c] = candidates[std::min(first + c, count - 1)].data;
      dots[c] = {hn::Zero(d), hn::Zero(d)};
    }
    for (int k = 0; k < kDimensions; ++k) {
      const auto left = hn::Load(d, columns[k].data());
      const auto right = hn::Load(d, columns[k].data() + kLanes);
      for (int c = 0; c < kCandidates; ++c) {
        dots[c][0] = hn::MulAdd(left, hn::Set(d, rows[c][k]), dots[c][0]);
        dots[c][1] = hn::MulAdd(right, hn::Set(d, rows[c][k]), dots[c][1]);
      }
    }
#pragma GCC unroll 8
    for (int c = 0; c < kCandidates; ++c) {
      const auto leads = hn::Or(dots[c][0] > hn::Load(d, seconds.data()),
                                dots[c][1] > hn::Load(d, seconds.data() + kLanes));
      if (hn::AllFalse(d, leads) || first + c >= count) continue;
      alignas(64) std::array<float, kQueries> scores;
      hn::Store(dots[c][0], d, scores.data());
      hn::Store(dots[c][1], d, scores.data() + kLanes);
      for (int q = 0; q < kQueries; ++q) {
        if (scores[q] > seconds[q]) leaders[q].Merge({.best = scores[q], .index = first + c});
        seconds[q] = leaders[q].second;
      }
    }
  }
  for (std::size_t q = 0; q < queries.size(); ++q)
    leaders[q].WriteTo(queries[q], candidates.data());
}

}  // namespace

void MatchAll(std::span<SiftPoint> queries, std::span<const SiftPoint> candidates) {
  constexpr std::size_t kStep = kQueries;
  tbb::parallel_for(std::size_t{0}, queries.size(), kStep, [&](std::size_t first) {
    MatchGroup(queries.subspan(first, std::min(kStep, queries.size() - first)), candidates);
  });
}

}  // namespace cudasift::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudasift {

HWY_EXPORT(MatchAll);

void MatchOnCpu(std::span<SiftPoint> queries, std::span<const SiftPoint> candidates) {
  HWY_DYNAMIC_DISPATCH(MatchAll)(queries, candidates);
}

}  // namespace cudasift
#endif
