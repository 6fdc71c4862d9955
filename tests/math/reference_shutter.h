#pragma once

#include "math/reference_lens.h"

namespace rayweld {

/// Where a rolling shutter shows a point: on the row that is exposed as the point's image crosses
/// it.
inline Vec2d RollingPixel(const Camera& camera, const Rigid3d& camera_from_world,
                          const Velocity& velocity, const Vec3d& point) {
  Vec2d pixel = ReferencePixel(camera, camera_from_world * point);
  for (int i = 0; i < 12 && camera.readout_s != Camera().readout_s; ++i) {
    const double time = ((pixel[0] + 0.5) / camera.width - 0.5) * camera.readout_s[0] +
                        ((pixel[1] + 0.5) / camera.height - 0.5) * camera.readout_s[1];
    Rigid3d world_from_camera = Inverse(camera_from_world);
    world_from_camera.rotation =
        RotationFromVector(time * Vec3d{velocity.angular_rad_s}) * world_from_camera.rotation;
    world_from_camera.translation += time * Vec3d{velocity.linear};
    pixel = ReferencePixel(camera, Inverse(world_from_camera) * point);
  }
  return pixel;
}

}  // namespace rayweld
