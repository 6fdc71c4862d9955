// The upright pinhole camera that stands in for a photo's own.
#pragma once

#include <optional>

#include "math/lens.h"
#include "rayweld/model.h"

namespace rayweld {

struct Pinhole {
  Camera camera;
  /// A turn about the optical axis, by a multiple of 90 degrees, from the photo's camera to this.
  Mat<double, 2, 2> turn;
  bool is_whole = false;  ///< Its pixels are the photo's own.
};

/// Where a unit bearing meets the plane z = 1. One that never does, as a fisheye's may, is put far
/// outside any image, on its own side.
Vec2d OnPinholePlane(const Vec3d& bearing);

/// Takes out of the tracks what the source's lenses saw behind them, since a pinhole cannot. Both
/// models have the same views and points, and all points stay.
void DropObservationsBehind(const Model& source, Model& undistorted);

/// The photo's own camera, if that is an upright pinhole.
std::optional<Pinhole> AsWholePinhole(const Camera& source, int orientation);

/// The sides are the longest multiples of `side_multiple` that leave no pixel blank.
Pinhole FitPinhole(const Camera& source, int orientation, int side_multiple);

}  // namespace rayweld
