// A point from its sightings in placed cameras, some of which may be wrong.
#pragma once

#include <optional>
#include <span>

#include "math/lens.h"
#include "math/rigid.h"

namespace rayweld {

struct PlacedCamera {
  PlacedCamera() = default;
  PlacedCamera(const Rigid3d& pose, const Intrinsics<double>& lens)
      : camera_from_world(pose), centre(Centre(pose)), intrinsics(lens) {}

  /// The unit direction of a pixel in the world.
  Vec3d Ray(const Vec2d& pixel) const {
    return Transpose(camera_from_world.rotation) *
           Normalized(Homogeneous(Unproject(intrinsics, pixel)));
  }

  Rigid3d camera_from_world;
  Vec3d centre{};
  Intrinsics<double> intrinsics;
};

struct Sighting {
  Sighting(const PlacedCamera& seen_by, const Vec2d& seen_at)
      : camera(&seen_by), pixel(seen_at), ray(seen_by.Ray(seen_at)) {}

  const PlacedCamera* camera;
  Vec2d pixel;
  Vec3d ray;
  bool is_inlier = false;
};

/// The point with the least reprojection error among the most sightings that agree, which it marks.
/// There is none unless two of them lie at least `min_angle` radians apart.
std::optional<Vec3d> TriangulateRobustly(std::span<Sighting> sightings, double max_error_px,
                                         double min_angle);

}  // namespace rayweld
