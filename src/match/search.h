// The two nearest neighbours of many descriptors, exactly.
//
// |q - c|^2 = |q|^2 + (|c|^2 - 2 q.c). The bracket orders the candidates c of a query q and fits in
// 24 bits with its sign, so an int holds it above c's index within a tile. A minimum over such keys
// then finds a distance and its index at once, and no matrix of scores is ever stored.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "math/host_device.h"
#include "rayweld/features.h"
#include "rayweld/matching.h"
#include "runtime/step.h"

namespace rayweld::match {

inline constexpr int kDimensions = 128;
inline constexpr int kTileBits = 7;
inline constexpr int kTile = 1 << kTileBits;  ///< Candidates that share the index bits of a key.
inline constexpr int kFar = std::numeric_limits<int>::max();

/// A candidate's key is KeyBias + kKeyPerDot * q.c.
inline constexpr int kKeyPerDot = -2 * kTile;
constexpr int KeyBias(int squared_norm, int index_in_tile) {
  return squared_norm * kTile + index_in_tile;
}

/// After the tile that starts at candidate `first`: if it lowered the nearest key, notes the index.
/// The key loses its index bits, so that it wins a tie with any later tile.
constexpr void CloseTile(int key_before, int first, int& nearest_key, int& index) {
  if (nearest_key == key_before) return;
  index = first + (nearest_key & (kTile - 1));
  nearest_key &= -kTile;
}

constexpr int SquaredDistance(int key, int query_squared_norm) {
  return key == kFar ? kFar : (key >> kTileBits) + query_squared_norm;
}

/// Squared distances; kFar where there are too few candidates.
struct Neighbours {
  int index = -1;
  int nearest = kFar;
  int second = kFar;
};

/// The neighbours in the union of two sets of candidates. The lower index wins a tie.
constexpr Neighbours Merge(const Neighbours& a, const Neighbours& b) {
  const bool a_wins = a.nearest < b.nearest || (a.nearest == b.nearest && a.index < b.index);
  return {.index = a_wins ? a.index : b.index,
          .nearest = std::min(a.nearest, b.nearest),
          .second = std::min(std::max(a.nearest, b.nearest), std::min(a.second, b.second))};
}

/// The pairs of one launch. They travel in its parameters, which spares an upload.
struct Batch {
  static constexpr int kMaxPairs = 256;

  std::array<ImagePair, kMaxPairs> pairs;
  int size = 0;
};

/// Searches forwards, from every feature of a pair's first image into its second; or, if
/// `proposals` is not empty, backwards from the second feature of each proposal. The candidates are
/// divided into `splits` ranges, so that a single pair fills the device.
struct Search {
  Batch batch;
  int capacity = 0;
  Span<const int> counts;
  Span<const Descriptor> descriptors;
  Span<const Match> proposals;  ///< [pair][capacity]
  Span<const int> proposal_counts;
  int splits = 1;
  Span<Neighbours> neighbours;  ///< [pair][split][capacity]
  Span<int> counters;           ///< Cleared for the steps that follow, which spares them a launch.

  constexpr bool backwards() const { return !proposals.empty(); }

  constexpr int QueryCount(int pair) const {
    return backwards() ? proposal_counts[pair] : counts[batch.pairs[pair].first];
  }

  constexpr const Descriptor& Query(int pair, int query) const {
    const ImagePair images = batch.pairs[pair];
    if (!backwards()) return descriptors[std::int64_t{images.first} * capacity + query];
    return descriptors[std::int64_t{images.second} * capacity +
                       proposals[pair * capacity + query].second];
  }

  constexpr Span<const Descriptor> Candidates(int pair) const {
    const int image = backwards() ? batch.pairs[pair].first : batch.pairs[pair].second;
    return descriptors.subspan(std::int64_t{image} * capacity, counts[image]);
  }

  /// The first candidate of a split; it ends where the next begins.
  constexpr int SplitBegin(int candidate_count, int split) const {
    return std::min(candidate_count, DivideUp(candidate_count, kTile) * split / splits * kTile);
  }

  constexpr Neighbours& Result(int pair, int split, int query) const {
    return neighbours[(pair * splits + split) * capacity + query];
  }
};

/// The queries that one task or thread block takes.
inline constexpr int kQueriesPerTask = 128;

void Run(Cpu& cpu, const Search& step);
void Run(Cuda& cuda, const Search& step);

}  // namespace rayweld::match
