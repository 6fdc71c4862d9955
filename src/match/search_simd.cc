// The search on the CPU: a coarse pass at twice the speed of exact products, then the few exact
// distances that it cannot rule out.
//
// With every byte halved, the 8-bit products of x86 no longer saturate, and a whole dot product of
// two descriptors of length 512 fits a 16-bit lane. Halving moves a difference by at most
// sqrt(128), so |q - c| >= 2 |q' - c'| - sqrt(128). Each lane holds a query, and candidates are
// broadcast.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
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
using Shorts = hn::CappedTag<std::int16_t, 32>;
using Vector = hn::Vec<Shorts>;

constexpr int kLanes = static_cast<int>(hn::MaxLanes(Shorts()));
constexpr int kPairs = kDimensions / 2;
// Eight sums, their operands and a product fit in the 16 registers of AVX2.
constexpr int kVectors = 2;
constexpr int kCandidates = 4;
constexpr int kGroup = kVectors * kLanes;
constexpr int kCoarseTile = 64;  // With a group of queries, well within the first-level cache.

constexpr std::int16_t kLowest = std::numeric_limits<std::int16_t>::min();
constexpr std::int16_t kHighest = std::numeric_limits<std::int16_t>::max();

HWY_INLINE int SquaredDistance(const Descriptor& a, const Descriptor& b) {
  int sum = 0;
  for (int i = 0; i < kDimensions; ++i) {
    const auto difference = static_cast<std::int16_t>(a.bytes[i] - b.bytes[i]);
    sum += difference * difference;
  }
  return sum;
}

/// A halved descriptor. One too long for 16 bits is all zeros, and is always compared exactly.
struct Coarse {
  std::array<std::uint16_t, kPairs> pairs;
  int squared_norm = 0;

  HWY_INLINE explicit Coarse(const Descriptor& descriptor) {
    std::memcpy(pairs.data(), descriptor.bytes.data(), sizeof(pairs));
    for (std::uint16_t& pair : pairs) {
      pair = (pair >> 1U) & 0x7f7fU;
      const auto low = static_cast<std::int16_t>(pair & 0xffU);
      const auto high = static_cast<std::int16_t>(pair >> 8U);
      squared_norm += low * low + high * high;
    }
    if (!Fits(squared_norm)) pairs.fill(0);
  }

  static constexpr bool Fits(int squared_norm) { return squared_norm < 2 * kHighest; }
};

/// Each lane's two bytes times those of the other vector, summed.
HWY_INLINE Vector PairProducts(Vector a, Vector b) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return {_mm512_maddubs_epi16(a.raw, b.raw)};
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
  return {_mm256_maddubs_epi16(a.raw, b.raw)};
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3
  return {_mm_maddubs_epi16(a.raw, b.raw)};
#else
  const Vector low = hn::Set(Shorts(), 0xff);
  return (a & low) * (b & low) + hn::ShiftRight<8>(a) * hn::ShiftRight<8>(b);
#endif
}

/// `twice` holds the same pair in both halves, since only 32 bits are broadcast by a load alone.
HWY_INLINE Vector Broadcast(std::uint32_t twice) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(Shorts(), static_cast<std::int16_t>(twice));
#else
  return hn::BitCast(Shorts(), hn::Set(hn::Repartition<std::uint32_t, Shorts>(), twice));
#endif
}

/// A candidate's score is q'.c' - |c'|^2 / 2, which is (|q'|^2 - |q' - c'|^2) / 2.
class Searcher {
 public:
  Searcher(const Search& step, int pair, int first_query, int query_count)
      : candidates_(step.Candidates(pair)), query_count_(query_count), backwards_(step.backwards) {
    bars_.fill(kHighest);
    for (int query = 0; query < query_count; ++query) {
      queries_[query] = &step.Query(pair, first_query + query);
      const Coarse coarse(*queries_[query]);
      for (int i = 0; i < kPairs; ++i) {
        columns_[query / kGroup][i][query % kGroup] = static_cast<std::int16_t>(coarse.pairs[i]);
      }
      squared_norms_[query] = coarse.squared_norm;
      bars_[query] = kLowest;
      if (backwards_) RaiseBar(query, step.ProposalOf(pair, first_query + query).distance);
    }
  }

  void SearchAll() {
    const auto end = static_cast<int>(candidates_.size());
    for (int first = 0; first < end; first += kCoarseTile) {
      const int count = std::min(kCoarseTile, end - first);
      for (int i = 0; i < count; ++i) {
        const Coarse coarse(candidates_[first + i]);
        for (int k = 0; k < kPairs; ++k) tile_[i][k] = coarse.pairs[k] * 0x10001U;
        biases_[i] = Coarse::Fits(coarse.squared_norm) ? -(coarse.squared_norm / 2) : kHighest;
      }
      for (int group = 0; group * kGroup < query_count_; ++group) SearchTile(group, first, count);
    }
  }

  const Neighbours& found(int query) const { return found_[query]; }

 private:
  void SearchTile(int group, int first, int count) {
    const Shorts d;
    for (int base = 0; base < count; base += kCandidates) {
      alignas(64) std::array<std::array<std::int16_t, kGroup>, kCandidates> scores;
      if (!Score(group, base, scores)) continue;
      for (int c = 0; c < std::min(kCandidates, count - base); ++c) {
        for (int lane = 0; lane < kGroup; lane += kLanes) {
          const int query = group * kGroup + lane;
          std::array<std::uint8_t, 8> mask{};
          hn::StoreMaskBits(d, hn::Load(d, &scores[c][lane]) > hn::Load(d, &bars_[query]),
                            mask.data());
          for (auto bits = std::bit_cast<std::uint64_t>(mask); bits != 0; bits &= bits - 1) {
            Compare(query + std::countr_zero(bits), first + base + c);
          }
        }
      }
    }
  }

  /// Whether any of the scores of a few candidates clears its query's bar.
  HWY_INLINE bool Score(int group, int base,
                        std::array<std::array<std::int16_t, kGroup>, kCandidates>& scores) const {
    const Shorts d;
    std::array<std::array<Vector, kVectors>, kCandidates> sums;
    for (int c = 0; c < kCandidates; ++c) {
      sums[c] = {hn::Set(d, biases_[base + c]), hn::Set(d, biases_[base + c])};
    }
#pragma GCC unroll 16
    for (int i = 0; i < kPairs; ++i) {
      const Vector left = hn::Load(d, columns_[group][i].data());
      const Vector right = hn::Load(d, columns_[group][i].data() + kLanes);
      for (int c = 0; c < kCandidates; ++c) {
        const Vector candidate = Broadcast(tile_[base + c][i]);
        sums[c][0] += PairProducts(left, candidate);
        sums[c][1] += PairProducts(right, candidate);
      }
    }
    const auto clears = [&](int v) {
      return hn::Max(hn::Max(sums[0][v], sums[1][v]), hn::Max(sums[2][v], sums[3][v])) >
             hn::Load(d, &bars_[group * kGroup + v * kLanes]);
    };
    if (hn::AllFalse(d, hn::Or(clears(0), clears(1)))) return false;
    for (int c = 0; c < kCandidates; ++c) {
      hn::Store(sums[c][0], d, scores[c].data());
      hn::Store(sums[c][1], d, scores[c].data() + kLanes);
    }
    return true;
  }

  HWY_INLINE void Compare(int query, int candidate) {
    const int distance = SquaredDistance(*queries_[query], candidates_[candidate]);
    Neighbours& found = found_[query];
    if (distance >= found.second) return;
    found = Merge(found, {.index = candidate, .nearest = distance});
    if (!backwards_) RaiseBar(query, found.second);
  }

  /// Rules out candidates beyond a squared distance.
  HWY_INLINE void RaiseBar(int query, int farthest) {
    if (farthest == kFar || !Coarse::Fits(squared_norms_[query])) return;
    constexpr float kHalvingError = 11.33F;  // Just above sqrt(128), to cover rounding.
    const float reach = Square((std::sqrt(static_cast<float>(farthest)) + kHalvingError) / 2);
    const int bar = (squared_norms_[query] - static_cast<int>(reach)) / 2 - 2;
    bars_[query] = static_cast<std::int16_t>(std::max<int>(bar, kLowest));
  }

  alignas(64) std::array<std::array<std::array<std::int16_t, kGroup>, kPairs>,
                         kQueriesPerTask / kGroup> columns_{};
  /// A candidate whose score does not exceed a query's bar is of no interest to it.
  alignas(64) std::array<std::int16_t, kQueriesPerTask> bars_;
  alignas(64) std::array<std::array<std::uint32_t, kPairs>, kCoarseTile> tile_{};
  std::array<std::int16_t, kCoarseTile> biases_{};
  std::array<const Descriptor*, kQueriesPerTask> queries_{};
  std::array<int, kQueriesPerTask> squared_norms_{};
  std::array<Neighbours, kQueriesPerTask> found_;
  Span<const Descriptor> candidates_;
  int query_count_;
  bool backwards_;
};

}  // namespace

HWY_FLATTEN void SearchTask(const Search& step, int pair, int first_query) {
  const int query_count = std::min(kQueriesPerTask, step.QueryCount(pair) - first_query);
  if (query_count <= 0) return;
  const auto searcher = std::make_unique<Searcher>(step, pair, first_query, query_count);
  searcher->SearchAll();
  for (int query = 0; query < query_count; ++query) {
    step.Report(pair, 0, first_query + query, searcher->found(query));
  }
}

}  // namespace rayweld::match::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rayweld::match {

HWY_EXPORT(SearchTask);

void Run(Cpu& cpu, const Search& step) {
  if (!step.backwards) std::fill_n(step.counters.data(), step.counters.size(), 0);
  const int tasks = DivideUp(step.capacity, kQueriesPerTask);
  cpu.ForEach(step.batch.size * tasks, [&](int i) {
    HWY_DYNAMIC_DISPATCH(SearchTask)
    (step, i / tasks, i % tasks * kQueriesPerTask);
  });
}

}  // namespace rayweld::match
#endif
