#pragma once

#include <compare>
#include <span>
#include <vector>

#include "rayweld/buffer.h"
#include "rayweld/features.h"

namespace rayweld {

/// Two images of a FeatureSet.
struct ImagePair {
  int first = 0;
  int second = 0;

  auto operator<=>(const ImagePair&) const = default;
};

/// A feature of a pair's first image and one of its second, each counted within its image.
struct Match {
  int first = 0;
  int second = 0;

  bool operator==(const Match&) const = default;
};

/// The matches of pair p are `matches[offsets[p]]` up to `matches[offsets[p + 1]]`, by rising
/// `first`. `matches` may be longer than the last offset.
struct MatchSet {
  std::vector<ImagePair> pairs;
  Buffer<int> offsets;
  Buffer<Match> matches;
};

struct MatchOptions {
  /// The nearest descriptor must be closer than this times the distance to the second nearest.
  float max_ratio = 0.8F;
  /// Whether the first feature must in turn be the one nearest to the second. Of equally near
  /// ones, the lowest index counts.
  bool mutual = true;
};

/// Every pair of `image_count` images with first < second, by rising first and then second.
std::vector<ImagePair> ExhaustivePairs(int image_count);

/// Matches each feature of a pair's first image to its exact nearest neighbour, by L2 distance, in
/// the second. Both back ends give the same result. It waits for the device only when the pairs
/// take more than one batch: 256 pairs, or fewer if the set's capacity is above 8192.
MatchSet MatchPairs(Context& context, const FeatureSet& features, std::span<const ImagePair> pairs,
                    const MatchOptions& options = {});

}  // namespace rayweld
