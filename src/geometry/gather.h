// Steps that prepare correspondences for RANSAC.
#pragma once

#include <array>

#include "math/lens.h"
#include "rayweld/two_view.h"
#include "runtime/step.h"

namespace rayweld {

/// Looks up the pixels of each match. A team owns a pair.
struct GatherCorrespondences {
  static constexpr int kTeamSize = 1024;
  Span<const ImagePair> pairs;
  Span<const int> offsets;
  Span<const Match> matches;
  Span<const Keypoint> keypoints;
  int capacity;
  Span<Correspondence> correspondences;

  int size() const { return static_cast<int>(pairs.size()); }

  template <class Team>
  HOST_DEVICE void operator()(int pair, const Team& team) const {
    const std::int64_t first = std::int64_t{pairs[pair].first} * capacity;
    const std::int64_t second = std::int64_t{pairs[pair].second} * capacity;
    for (int i = offsets[pair] + team.rank(); i < offsets[pair + 1]; i += Team::kSize) {
      const Keypoint& a = keypoints[first + matches[i].first];
      const Keypoint& b = keypoints[second + matches[i].second];
      correspondences[i] = {.first = {a.x, a.y}, .second = {b.x, b.y}};
    }
  }
};

/// Moves correspondences from pixels to the planes z = 1. A team owns a pair.
struct UnprojectCorrespondences {
  static constexpr int kTeamSize = 256;
  Span<const ImagePair> pairs;
  Span<const int> offsets;
  Span<const Intrinsics<float>> intrinsics;  ///< For each image.
  Span<Correspondence> correspondences;
  Span<float> focal_px;  ///< Set to each pair's mean.

  int size() const { return static_cast<int>(pairs.size()); }

  template <class Team>
  HOST_DEVICE void operator()(int pair, const Team& team) const {
    const Intrinsics<float> a = intrinsics[pairs[pair].first];
    const Intrinsics<float> b = intrinsics[pairs[pair].second];
    for (int i = offsets[pair] + team.rank(); i < offsets[pair + 1]; i += Team::kSize) {
      const Correspondence c = correspondences[i];
      correspondences[i] = {.first = Unproject(a, Vec2f{c.first}).entries,
                            .second = Unproject(b, Vec2f{c.second}).entries};
    }
    if (team.rank() == 0) focal_px[pair] = (a.fx + a.fy + b.fx + b.fy) / 4;
  }
};

}  // namespace rayweld
