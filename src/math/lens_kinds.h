// What sets the kinds of lens apart, for code that must treat them differently.
#pragma once

#include <algorithm>

#include "math/lens.h"

namespace rayweld {

/// It has no focal length, principal point or distortion among its parameters.
constexpr bool IsPanorama(const Camera& camera) { return camera.lens == Lens::kEquirectangular; }

/// Whether a lens of this kind may see so widely that it is no pinhole even roughly.
constexpr bool IsWide(Lens lens) {
  const Projection projection = ModelOf(lens).projection;
  return projection != Projection::kPerspective && projection != Projection::kRational;
}

/// The same projection, as the simplest model that has both fx and fy. Not for a panorama.
inline Camera WithTwoFocalLengths(Camera camera) {
  const LensDescription& own = Describe(camera.lens);
  if (own.focal_count != 1) return camera;
  const LensDescription* simplest = nullptr;
  for (const LensDescription& other : kLenses) {
    if (other.focal_count == 2 && ModelOf(other.lens).projection == ModelOf(own.lens).projection &&
        DistortionCount(other) >= DistortionCount(own) &&
        (simplest == nullptr || other.parameter_count < simplest->parameter_count)) {
      simplest = &other;
    }
  }
  if (simplest == nullptr) return camera;
  camera.lens = simplest->lens;
  std::shift_right(camera.parameters.begin(), camera.parameters.end(), 1);
  return camera;
}

}  // namespace rayweld
