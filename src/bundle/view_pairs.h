// The terms of the Schur complement: every two observations of one point, grouped by their views.
#pragma once

#include <cstdint>
#include <vector>

#include "bundle/visibility.h"

namespace rayweld {

/// Two observations, the one of the higher view first, as the value of a sort.
constexpr std::uint64_t PackTerm(int first, int second) {
  return static_cast<std::uint64_t>(first) << 32U | static_cast<std::uint32_t>(second);
}
constexpr int FirstOfTerm(std::uint64_t term) { return static_cast<int>(term >> 32U); }
constexpr int SecondOfTerm(std::uint64_t term) { return static_cast<int>(term & 0xffffffffU); }

/// A run of terms with the same two views. It ends where the next chunk begins.
struct TermChunk {
  int begin;
  int first_view;
  int second_view;
};

/// Short enough that sums in single precision lose little, and that work spreads evenly.
inline constexpr int kMaxChunkTerms = 256;

struct ViewPairs {
  ViewPairs(Context& context, const VisibilityView& visibility);

  Buffer<std::uint64_t> terms;
  Buffer<TermChunk> chunks;  ///< With one more at the end.
  std::vector<TermChunk> host_chunks;
};

/// An observation owns its terms with itself and with its point's earlier observations.
struct CountTerms {
  VisibilityView visibility;
  Span<int> counts;

  int size() const { return static_cast<int>(counts.size()); }
  HOST_DEVICE void operator()(int i) const {
    counts[i] = i < visibility.observations()
                    ? i + 1 - visibility.point_offsets[visibility.point_of[i]]
                    : 0;
  }
};

struct ListTerms {
  VisibilityView visibility;
  Span<const int> offsets;
  Span<std::uint32_t> keys;
  Span<std::uint64_t> terms;

  int size() const { return visibility.observations(); }
  HOST_DEVICE void operator()(int i) const {
    for (int place = offsets[i], other = i; place < offsets[i + 1]; ++place, --other) {
      const bool in_order = visibility.view_of[i] >= visibility.view_of[other];
      const int first = in_order ? i : other;
      const int second = in_order ? other : i;
      keys[place] = static_cast<std::uint32_t>(visibility.view_of[first]) * visibility.views() +
                    visibility.view_of[second];
      terms[place] = PackTerm(first, second);
    }
  }
};

struct MarkChunks {
  Span<const std::uint32_t> keys;
  Span<int> marks;  ///< Two more than keys: the end's chunk, and room for the total.

  int size() const { return static_cast<int>(marks.size()); }
  HOST_DEVICE void operator()(int i) const {
    const bool begins =
        i < keys.size() ? i % kMaxChunkTerms == 0 || keys[i] != keys[i - 1] : i == keys.size();
    marks[i] = begins ? 1 : 0;
  }
};

struct ListChunks {
  Span<const std::uint32_t> keys;
  Span<const int> numbers;  ///< The scanned marks.
  int views;
  Span<TermChunk> chunks;

  int size() const { return static_cast<int>(keys.size()) + 1; }
  HOST_DEVICE void operator()(int i) const {
    if (numbers[i + 1] == numbers[i]) return;
    const std::uint32_t key = i < keys.size() ? keys[i] : 0;
    chunks[numbers[i]] = {.begin = i,
                          .first_view = static_cast<int>(key / views),
                          .second_view = static_cast<int>(key % views)};
  }
};

}  // namespace rayweld
