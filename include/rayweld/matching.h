#pragma once

#include <vector>

#include "rayweld/buffer.h"

namespace rayweld {

/// Two images of a FeatureSet.
struct ImagePair {
  int first = 0;
  int second = 0;

  bool operator==(const ImagePair&) const = default;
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

}  // namespace rayweld
