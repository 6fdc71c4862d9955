// The terms of the Schur complement: every two observations of one point, grouped by their views.
#pragma once

#include <cstdint>

#include "bundle/solver/structure/visibility.h"

namespace rayweld {

/// A run of terms with the same two views. It ends where the next chunk begins.
struct TermChunk {
  int begin;
  int first_view;
  int second_view;
};

struct ViewPairs {
  ViewPairs(Context& context, const Visibility& indexed);

  Buffer<std::uint64_t> terms;  ///< The places of two observations, the higher first.
  Buffer<TermChunk> chunks;     ///< With one more at the end.
};

/// An observation owns its terms with itself and with its point's earlier observations.
struct CountTerms {
  static constexpr int kGrain = 8192;
  VisibilityView visibility;
  Span<int> counts;
  Span<std::uint32_t> place_of;

  int size() const { return static_cast<int>(counts.size()); }
  HOST_DEVICE void operator()(int i) const {
    counts[i] = 0;
    if (i == visibility.observations()) return;
    counts[i] = i + 1 - visibility.by_point.offsets[visibility.point_of[i]];
    place_of[LowIndex(visibility.by_view[i])] = i;
  }
};

struct ListTerms {
  static constexpr int kGrain = 2048;
  VisibilityView visibility;
  Span<const int> offsets;
  Span<const std::uint32_t> place_of;
  std::uint32_t key_base;  ///< Each key is this times the first view, plus the second.
  Span<std::uint32_t> keys;
  Span<std::uint64_t> terms;

  int size() const { return visibility.observations(); }
  HOST_DEVICE void operator()(int i) const {
    for (int term = offsets[i], other = i; term < offsets[i + 1]; ++term, --other) {
      const bool in_order = place_of[i] >= place_of[other];
      const int first = in_order ? i : other;
      const int second = in_order ? other : i;
      keys[term] = visibility.view_of[first] * key_base + visibility.view_of[second];
      terms[term] = PackIndices(place_of[first], place_of[second]);
    }
  }
};

struct KeyByOneView {
  static constexpr int kGrain = 8192;
  VisibilityView visibility;
  Span<const std::uint64_t> terms;
  bool by_first;
  Span<std::uint32_t> keys;

  int size() const { return static_cast<int>(keys.size()); }
  HOST_DEVICE void operator()(int i) const {
    const int place = by_first ? HighIndex(terms[i]) : LowIndex(terms[i]);
    keys[i] = visibility.view_of[LowIndex(visibility.by_view[place])];
  }
};

/// The two views of each sorted term: as the digits of one key, or in two if they are too many.
struct TermViews {
  Span<const std::uint32_t> keys;
  Span<const std::uint32_t> seconds;
  std::uint32_t key_base;

  constexpr std::int64_t size() const { return keys.size(); }
  constexpr bool Changes(int i) const {
    return keys[i] != keys[i - 1] || (!seconds.empty() && seconds[i] != seconds[i - 1]);
  }
  constexpr TermChunk ChunkAt(int i) const {
    return {.begin = i,
            .first_view = static_cast<int>(seconds.empty() ? keys[i] / key_base : keys[i]),
            .second_view = static_cast<int>(seconds.empty() ? keys[i] % key_base : seconds[i])};
  }
};

struct MarkChunks {
  static constexpr int kGrain = 8192;
  TermViews keys;
  Span<int> marks;  ///< Two more than keys: the end's chunk, and room for the total.

  int size() const { return static_cast<int>(marks.size()); }
  HOST_DEVICE void operator()(int i) const {
    const bool begins =
        i < keys.size() ? i % kMaxChunkLength == 0 || keys.Changes(i) : i == keys.size();
    marks[i] = begins ? 1 : 0;
  }
};

struct ListChunks {
  static constexpr int kGrain = 8192;
  TermViews keys;
  Span<const int> numbers;  ///< The scanned marks.
  Span<TermChunk> chunks;

  int size() const { return static_cast<int>(keys.size()) + 1; }
  HOST_DEVICE void operator()(int i) const {
    if (numbers[i + 1] == numbers[i]) return;
    TermChunk chunk{.begin = i, .first_view = 0, .second_view = 0};
    if (i < keys.size()) chunk = keys.ChunkAt(i);
    chunks[numbers[i]] = chunk;
  }
};

}  // namespace rayweld
