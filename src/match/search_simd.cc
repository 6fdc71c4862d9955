// The search on the CPU. Each lane holds a query and candidates are broadcast, so the two nearest
// are kept without any step across lanes. Products are 16 bits wide: the 8-bit ones of x86
// saturate.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <memory>

#include "match/search.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "match/search_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rayweld::match::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Ints = hn::CappedTag<std::int32_t, 16>;
using IntVector = hn::Vec<Ints>;

constexpr int kLanes = static_cast<int>(hn::MaxLanes(Ints()));
constexpr int kWords = kDimensions / 2;  // A word is two dimensions of 16 bits each.
// Eight sums, their operands and a product fit in the 16 registers of AVX2.
constexpr int kVectors = 2;
constexpr int kCandidates = 4;
constexpr int kGroup = kVectors * kLanes;

using Words = std::array<std::int32_t, kWords>;
using PerQuery = std::array<std::int32_t, kQueriesPerTask>;

struct alignas(64) Workspace {
  std::array<std::array<std::array<std::int32_t, kGroup>, kWords>, kQueriesPerTask / kGroup>
      queries;
  std::array<Words, kTile> candidates;
  std::array<std::int32_t, kTile> biases;
  PerQuery squared_norms;
  PerQuery nearest_keys;
  PerQuery second_keys;
  PerQuery indices;
};

/// Returns the squared norm.
int Widen(const Descriptor& descriptor, Words& words) {
  std::array<std::int16_t, kDimensions> wide;
  int squared_norm = 0;
  for (int i = 0; i < kDimensions; ++i) {
    wide[i] = descriptor.bytes[i];
    squared_norm += wide[i] * wide[i];
  }
  std::memcpy(words.data(), wide.data(), sizeof(wide));
  return squared_norm;
}

HWY_INLINE IntVector AddWordProducts(IntVector a, IntVector b, IntVector sum) {
  const Ints d;
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  // On x86 this is pmaddwd, which keeps each word's products in its lane and leaves `unused` alone.
  const hn::Repartition<std::int16_t, Ints> halves;
  IntVector unused = hn::Zero(d);
  return hn::ReorderWidenMulAccumulate(d, hn::BitCast(halves, a), hn::BitCast(halves, b), sum,
                                       unused);
#else
  const IntVector low = hn::Set(d, 0xffff);
  return sum + (a & low) * (b & low) + hn::ShiftRight<16>(a) * hn::ShiftRight<16>(b);
#endif
}

/// Searches the workspace's tile, which starts at candidate `first`, for one group of queries.
void SearchTile(Workspace& work, int group, int first, int count) {
  const Ints d;
  const auto& queries = work.queries[group];
  std::int32_t* nearest_keys = &work.nearest_keys[group * kGroup];
  std::int32_t* second_keys = &work.second_keys[group * kGroup];
  std::array<std::int32_t, kGroup> before;
  std::copy_n(nearest_keys, kGroup, before.begin());

  for (int base = 0; base < count; base += kCandidates) {
    std::array<std::array<IntVector, kVectors>, kCandidates> dots;
    for (auto& row : dots) row = {hn::Zero(d), hn::Zero(d)};
#pragma GCC unroll 2
    for (int word = 0; word < kWords; ++word) {
      const IntVector left = hn::Load(d, &queries[word][0]);
      const IntVector right = hn::Load(d, &queries[word][kLanes]);
      for (int c = 0; c < kCandidates; ++c) {
        const IntVector candidate = hn::Set(d, work.candidates[base + c][word]);
        dots[c][0] = AddWordProducts(left, candidate, dots[c][0]);
        dots[c][1] = AddWordProducts(right, candidate, dots[c][1]);
      }
    }
    for (int v = 0; v < kVectors; ++v) {
      IntVector nearest = hn::Load(d, nearest_keys + v * kLanes);
      IntVector second = hn::Load(d, second_keys + v * kLanes);
      for (int c = 0; c < kCandidates; ++c) {
        static_assert(kKeyPerDot == -(2 << kTileBits));
        const IntVector key =
            hn::Set(d, work.biases[base + c]) - hn::ShiftLeft<kTileBits + 1>(dots[c][v]);
        second = hn::Min(second, hn::Max(nearest, key));
        nearest = hn::Min(nearest, key);
      }
      hn::Store(nearest, d, nearest_keys + v * kLanes);
      hn::Store(second, d, second_keys + v * kLanes);
    }
  }
  for (int i = 0; i < kGroup; ++i) {
    CloseTile(before[i], first, nearest_keys[i], work.indices[group * kGroup + i]);
  }
}

}  // namespace

void SearchTask(const Search& step, int pair, int split, int first_query) {
  const int query_count = std::min(kQueriesPerTask, step.QueryCount(pair) - first_query);
  if (query_count <= 0) return;
  const auto workspace = std::make_unique<Workspace>();
  Workspace& work = *workspace;
  for (int query = 0; query < query_count; ++query) {
    Words words;
    work.squared_norms[query] = Widen(step.Query(pair, first_query + query), words);
    for (int word = 0; word < kWords; ++word) {
      work.queries[query / kGroup][word][query % kGroup] = words[word];
    }
  }
  work.nearest_keys.fill(kFar);
  work.second_keys.fill(kFar);
  work.indices.fill(-1);

  const Span<const Descriptor> candidates = step.Candidates(pair);
  const int end = step.SplitBegin(static_cast<int>(candidates.size()), split + 1);
  for (int first = step.SplitBegin(static_cast<int>(candidates.size()), split); first < end;
       first += kTile) {
    const int count = std::min(kTile, end - first);
    for (int i = 0; i < count; ++i) {
      work.biases[i] = KeyBias(Widen(candidates[first + i], work.candidates[i]), i);
    }
    for (int i = count; i < RoundUp(count, kCandidates); ++i) {
      work.candidates[i].fill(0);
      work.biases[i] = kFar;
    }
    for (int group = 0; group * kGroup < query_count; ++group) {
      SearchTile(work, group, first, count);
    }
  }

  for (int query = 0; query < query_count; ++query) {
    step.Result(pair, split, first_query + query) = {
        .index = work.indices[query],
        .nearest = SquaredDistance(work.nearest_keys[query], work.squared_norms[query]),
        .second = SquaredDistance(work.second_keys[query], work.squared_norms[query])};
  }
}

}  // namespace rayweld::match::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rayweld::match {

HWY_EXPORT(SearchTask);

void Run(Cpu& cpu, const Search& step) {
  std::fill_n(step.counters.data(), step.counters.size(), 0);
  const int tasks = DivideUp(step.capacity, kQueriesPerTask);
  cpu.ForEach(step.batch.size * step.splits * tasks, [&](int i) {
    HWY_DYNAMIC_DISPATCH(SearchTask)
    (step, i / tasks / step.splits, i / tasks % step.splits, i % tasks * kQueriesPerTask);
  });
}

}  // namespace rayweld::match
#endif
