// Absolute pose, or PnP (perspective-n-point, resection): a camera's pose from known points in its
// image, some of which may be wrong. RANSAC on P3P, and then Gauss-Newton.
#pragma once

#include <cstdint>
#include <span>

#include "math/lens.h"
#include "math/rigid.h"
#include "runtime/cpu.h"

namespace rayweld {

struct Landmark {
  Vec3d point;
  Vec2d pixel;
};

struct PnpOptions {
  double max_error_px;
  /// Also finds a factor, from about 1/4 to 4, for the focal length. A panorama has none.
  bool find_zoom = false;
  std::uint64_t seed = 0;
};

struct PnpResult {
  Rigid3d camera_from_world;
  double zoom = 1;
  int inliers = 0;
};

PnpResult SolvePnp(Cpu& cpu, std::span<const Landmark> landmarks,
                   const Intrinsics<double>& intrinsics, const PnpOptions& options);

}  // namespace rayweld
