// A point from its observations in placed cameras, some of which may be wrong.
#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <span>

#include "math/factor.h"
#include "math/lens.h"
#include "math/lines.h"
#include "math/random.h"
#include "math/rigid.h"

namespace rayweld {

struct PlacedCamera {
  PlacedCamera() = default;
  HOST_DEVICE PlacedCamera(const Rigid3d& pose, const Intrinsics<double>& lens)
      : camera_from_world(pose), centre(Centre(pose)), intrinsics(lens) {}

  /// The unit direction of a pixel in the world.
  HOST_DEVICE Vec3d Ray(const Vec2d& pixel) const {
    return Transpose(camera_from_world.rotation) * Unproject(intrinsics, pixel);
  }

  Rigid3d camera_from_world;
  Vec3d centre{};
  Intrinsics<double> intrinsics;
};

struct RayObservation {
  HOST_DEVICE RayObservation(const PlacedCamera& seen_by, const Vec2d& seen_at)
      : camera(&seen_by), pixel(seen_at), ray(seen_by.Ray(seen_at)) {}

  const PlacedCamera* camera;
  Vec2d pixel;
  Vec3d ray;
  bool is_inlier = false;
};

namespace triangulation {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The point nearest to the inliers' rays.
HOST_DEVICE inline std::optional<Vec3d> Intersect(std::span<const RayObservation> observations) {
  LineCrossing crossing;
  for (const RayObservation& observation : observations) {
    if (observation.is_inlier) crossing.Add(observation.camera->centre, observation.ray);
  }
  Vec3d point{};
  if (!crossing.Solve(point)) return std::nullopt;
  return point;
}

/// One Gauss-Newton step on the inliers' reprojection errors.
HOST_DEVICE inline Vec3d Refine(std::span<const RayObservation> observations, const Vec3d& point) {
  Mat3d normal{};
  Vec3d step{};
  for (const RayObservation& observation : observations) {
    if (!observation.is_inlier) continue;
    const PlacedCamera& camera = *observation.camera;
    const Vec3d local = camera.camera_from_world * point;
    const Mat<double, 2, 3> jacobian = MissJacobian(camera.intrinsics, local, observation.pixel) *
                                       camera.camera_from_world.rotation;
    normal += Transpose(jacobian) * jacobian;
    step -= Transpose(jacobian) * Miss(camera.intrinsics, local, observation.pixel);
  }
  return SolvePositive(normal, step) ? point + step : point;
}

HOST_DEVICE inline double SquaredError(const RayObservation& observation, const Vec3d& point) {
  // A barrel lens folds far-off directions back into the image, so the ray must roughly agree too.
  constexpr double kMinCosine = 0.98;  // 11°: far beyond any limit in pixels.
  const PlacedCamera& camera = *observation.camera;
  const Vec3d offset = point - camera.centre;
  const double depth = Dot(offset, observation.ray);
  if (depth <= 0 || Square(depth) < Square(kMinCosine) * SquaredNorm(offset)) return kInfinity;
  return SquaredNorm(
      Miss(camera.intrinsics, camera.camera_from_world.rotation * offset, observation.pixel));
}

struct Support {
  int inliers = 0;
  double cost = 0;
};

HOST_DEVICE inline Support MarkInliers(std::span<RayObservation> observations, const Vec3d& point,
                                       double max_squared) {
  Support support;
  for (RayObservation& observation : observations) {
    const double squared = SquaredError(observation, point);
    observation.is_inlier = squared < max_squared;
    support.inliers += observation.is_inlier ? 1 : 0;
    support.cost += observation.is_inlier ? squared : max_squared;
  }
  return support;
}

/// Opposite rays, as to a point between two cameras, fix its depth no better than parallel ones.
HOST_DEVICE inline bool HasParallax(std::span<const RayObservation> observations,
                                    double min_angle) {
  const double max_cosine = std::cos(min_angle);
  for (std::size_t i = 0; i < observations.size(); ++i) {
    for (std::size_t j = observations.size() - 1; j > i && observations[i].is_inlier; --j) {
      if (observations[j].is_inlier &&
          std::abs(Dot(observations[i].ray, observations[j].ray)) < max_cosine)
        return true;
    }
  }
  return false;
}

/// The best of the points that two observations give: every two, or for a long track a sample.
HOST_DEVICE inline std::optional<Vec3d> BestOfPairs(std::span<RayObservation> observations,
                                                    double max_squared) {
  constexpr int kMaxTrials = 21;  // All pairs of seven. Two inliers are soon drawn.
  const auto count = static_cast<int>(observations.size());
  std::optional<Vec3d> best;
  double best_cost = kInfinity;
  const auto try_pair = [&](int i, int j) {
    std::array<RayObservation, 2> pair{observations[i], observations[j]};
    pair[0].is_inlier = pair[1].is_inlier = true;
    const std::optional<Vec3d> point = Intersect(pair);
    if (!point) return;
    const double cost = MarkInliers(observations, *point, max_squared).cost;
    if (cost >= best_cost) return;
    best_cost = cost;
    best = point;
  };
  if (count * (count - 1) / 2 <= kMaxTrials) {
    for (int i = 0; i < count; ++i) {
      for (int j = 0; j < i; ++j) try_pair(i, j);
    }
  } else {
    Random random(count);
    for (int trial = 0; trial < kMaxTrials; ++trial) {
      const int i = random.Below(count);
      try_pair(i, (i + 1 + random.Below(count - 1)) % count);
    }
  }
  return best;
}

}  // namespace triangulation

/// The point with the least reprojection error among the most observations that agree, which it
/// marks. There is none unless two of them lie at least `min_angle` radians apart.
HOST_DEVICE inline std::optional<Vec3d> TriangulateRobustly(std::span<RayObservation> observations,
                                                            double max_error_px, double min_angle) {
  using namespace triangulation;
  const double max_squared = Square(max_error_px);
  for (RayObservation& observation : observations) observation.is_inlier = true;
  if (!HasParallax(observations, min_angle)) return std::nullopt;

  std::optional<Vec3d> point = Intersect(observations);
  if (!point) return std::nullopt;
  point = Refine(observations, *point);
  int inliers = MarkInliers(observations, *point, max_squared).inliers;
  if (inliers < std::ssize(observations) && observations.size() > 2) {
    // A point from two rays is rough, so the first round of inliers is drawn more widely.
    constexpr double kWider = 4;  // For the squared error, so twice the distance.
    point = BestOfPairs(observations, kWider * max_squared);
    if (!point) return std::nullopt;
    inliers = MarkInliers(observations, *point, kWider * max_squared).inliers;
    for (int round = 0; round < 2 && inliers >= 2; ++round) {
      point = Refine(observations, *point);
      inliers = MarkInliers(observations, *point, max_squared).inliers;
    }
  }
  if (inliers < 2 || !HasParallax(observations, min_angle)) return std::nullopt;
  return point;
}

}  // namespace rayweld
