// Steps that hold features against placed cameras.
#pragma once

#include <cstdint>
#include <optional>

#include "geometry/bearings.h"
#include "geometry/triangulate.h"
#include "geometry/two_view_models.h"
#include "match/host_features.h"
#include "math/shutter.h"
#include "rayweld/model.h"
#include "runtime/step.h"
#include "sfm/view_graph/edge_matches.h"

namespace rayweld {

struct PosedPair {
  EdgeMatches edge;
  Essential model;
  Intrinsics<float> first;
  Intrinsics<float> second;
};

struct MarkEpipolarInliers {
  static constexpr int kTeamSize = 128;
  Span<const PosedPair> pairs;
  Span<const PlainKeypoint> keypoints;
  Span<const Match> matches;
  float max_error_px;
  Span<std::uint8_t> is_inlier;
  Span<int> inliers;

  int size() const { return static_cast<int>(pairs.size()); }

  template <class Team>
  HOST_DEVICE void operator()(int index, const Team& team) const {
    const PosedPair pair = pairs[index];
    const float max_squared = Square(max_error_px);
    int count = 0;
    for (int i = pair.edge.begin + team.rank(); i < pair.edge.end; i += Team::kSize) {
      const PlainKeypoint& a = keypoints[pair.edge.first_node + matches[i].first];
      const PlainKeypoint& b = keypoints[pair.edge.second_node + matches[i].second];
      const Correspondence pixels{.first = {a.x, a.y}, .second = {b.x, b.y}};
      const SquaredError error =
          pair.model.Error(ToBearings(pair.first, pair.second, pixels), max_squared);
      const int agrees = error.IsBelow(max_squared) ? 1 : 0;
      is_inlier[i] = agrees;
      count += agrees;
    }
    count = team.Sum(count);
    if (team.rank() == 0) inliers[index] = count;
  }
};

/// `offsets` may be a run from a longer list; the arrays by observation then start at its first.
struct TriangulateTracks {
  static constexpr int kGrain = 64;
  Span<const int> offsets;
  Span<const Observation> observations;
  Span<const std::optional<PlacedCamera>> cameras;
  Span<const PlainKeypoint> keypoints;
  int capacity;
  double max_error_px;
  double min_parallax;
  Span<RayObservation> scratch;
  Span<Vec3d> points;
  Span<std::uint8_t> agrees;             ///< All zero for a track without a point.
  Span<const Shutter<double>> shutters;  ///< Empty, or one for each camera.
  Span<PlacedCamera> moved;              ///< With those, scratch for each observation's own pose.

  int size() const { return static_cast<int>(points.size()); }

  HOST_DEVICE void operator()(int track) const {
    const int begin = offsets[track] - offsets[0];
    const int end = offsets[track + 1] - offsets[0];
    int next = begin;
    for (int i = begin; i < end; ++i) {
      const auto [view, feature] = observations[i];
      const PlainKeypoint& keypoint = keypoints[view * capacity + feature];
      const auto& camera = cameras[view];
      if (!camera) continue;
      const Vec2d pixel{keypoint.x, keypoint.y};
      if (!shutters.empty()) {
        moved[next] = {shutters[view].At(camera->camera_from_world, pixel), camera->intrinsics};
      }
      scratch[next] = RayObservation(shutters.empty() ? *camera : moved[next], pixel);
      ++next;
    }
    const std::optional<Vec3d> point =
        TriangulateRobustly({scratch.data() + begin, static_cast<std::size_t>(next - begin)},
                            max_error_px, min_parallax);
    points[track] = point.value_or(Vec3d{});
    next = begin;
    for (int i = begin; i < end; ++i) {
      agrees[i] = cameras[observations[i].view] && scratch[next++].is_inlier && point ? 1 : 0;
    }
  }
};

}  // namespace rayweld
