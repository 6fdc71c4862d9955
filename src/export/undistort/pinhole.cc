#include "export/undistort/pinhole.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/require.h"
#include "image/orientation.h"
#include "math/rigid.h"

namespace rayweld {
namespace {

constexpr int kEdgeSamples = 64;

/// Calls `visit(point, axis)` along the two edges of a rectangle that bound each axis.
template <class Visit>
void WalkEdges(const Vec2d& centre, const Vec2d& half, const Visit& visit) {
  for (int i = 0; i <= kEdgeSamples; ++i) {
    const double along = 2.0 * i / kEdgeSamples - 1;
    for (const double side : {-1.0, 1.0}) {
      visit(centre + Vec2d{side * half[0], along * half[1]}, 0);
      visit(centre + Vec2d{along * half[0], side * half[1]}, 1);
    }
  }
}

/// The half sides, on the plane z = 1, of the largest centred rectangle that the photo fills.
Vec2d FilledPart(const Camera& camera) {
  const Intrinsics<double> k = ToIntrinsics(camera);
  const Vec2d half_px{camera.width / 2.0, camera.height / 2.0};
  const Vec2d centre_px = half_px - Vec2d{0.5, 0.5};
  // A fisheye could fill the whole plane, nearly all of it with stretched edges.
  constexpr double kMostGrowth = 1.5;
  Vec2d half = Vec2d{half_px[0] / std::abs(k.fx), half_px[1] / std::abs(k.fy)} * kMostGrowth;
  WalkEdges(centre_px, half_px, [&](const Vec2d& pixel, int axis) {
    half[axis] = std::min(half[axis], std::abs(OnPinholePlane(Unproject(k, pixel))[axis]));
  });

  // A strong lens model folds back on itself before the photo's corners.
  for (int attempt = 0; attempt < 200; ++attempt, half = half * 0.99) {
    bool is_filled = true;
    WalkEdges({}, half, [&](const Vec2d& plane, int /*axis*/) {
      const Vec2d offset = Project(k, Homogeneous(plane)) - centre_px;
      is_filled = is_filled && std::abs(offset[0]) <= half_px[0] + 0.1 &&
                  std::abs(offset[1]) <= half_px[1] + 0.1 &&
                  Magnification(k, Normalized(Homogeneous(plane))) > 0;
    });
    if (is_filled) return half;
  }
  return {};
}

/// From the camera's axes to those of the upright image.
Mat<double, 2, 2> UprightTurn(const Intrinsics<double>& k, int code) {
  const Orientation axes{.code = code, .stored_width = 1, .stored_height = 1};
  const auto [xx, yx] = axes.ToUpright(std::copysign(1.0, k.fx), 0.0);
  const auto [xy, yy] = axes.ToUpright(0.0, std::copysign(1.0, k.fy));
  // A model that knows nothing of a photo's mirroring stays true only to the mirror image.
  const double hand = xx * yy - xy * yx;
  return {hand * xx, hand * xy, yx, yy};
}

}  // namespace

Vec2d OnPinholePlane(const Vec3d& bearing) {
  constexpr double kMinDepth = 0.02;  // The cosine of 89°.
  const Vec2d across{bearing[0], bearing[1]};
  if (bearing[2] < kMinDepth) return Normalized(across) / kMinDepth;
  return across / bearing[2];
}

void DropObservationsBehind(const Model& source, Model& undistorted) {
  std::vector<Rigid3d> poses;
  std::vector<Intrinsics<double>> lenses;
  for (const View& view : source.views) {
    poses.push_back(ToRigid(view.camera_from_world));
    lenses.push_back(ToIntrinsics(source.cameras[view.camera]));
  }
  undistorted.observations.clear();
  for (std::size_t point = 0; point < source.points.size(); ++point) {
    for (const Observation& seen : source.track(point)) {
      const Vec3d local = poses[seen.view] * Vec3d{source.points[point].position};
      const bool is_lost = Sees(lenses[seen.view], local) && !Perspective::Sees(local);
      if (!is_lost) undistorted.observations.push_back(seen);
    }
    undistorted.track_offsets[point + 1] = static_cast<int>(undistorted.observations.size());
  }
}

std::optional<Pinhole> AsWholePinhole(const Camera& source, int orientation) {
  const Intrinsics<double> k = ToIntrinsics(source);
  const bool is_pinhole = source.lens == Lens::kPinhole || source.lens == Lens::kSimplePinhole;
  if (!is_pinhole || orientation != 1 || k.fx <= 0 || k.fy <= 0) return std::nullopt;
  Camera camera = CentredCamera(Lens::kPinhole, source.width, source.height, 0);
  camera.parameters = {k.fx, k.fy, k.cx, k.cy};
  return Pinhole{camera, Identity<double, 2>(), true};
}

Pinhole FitPinhole(const Camera& source, int orientation, int side_multiple) {
  const Intrinsics<double> k = ToIntrinsics(source);
  const Vec2d half = FilledPart(source);
  std::array focal{std::abs(k.fx), std::abs(k.fy)};
  std::array sides{source.width, source.height};
  for (const int axis : {0, 1}) {
    const double exact = 2 * half[axis] * focal[axis];
    Require(exact >= 2 * side_multiple,
            "camera {} is too small or too distorted to undistort; use a simpler camera model",
            source.id);
    int side = static_cast<int>(exact + 1e-6);
    // With the photo's parity, the middle pixels are copied and not interpolated.
    side -= side_multiple > 1 ? side % side_multiple : std::abs(side - sides[axis]) % 2;
    sides[axis] = side;
  }
  if (Orientation{orientation}.transposes()) {
    std::swap(sides[0], sides[1]);
    std::swap(focal[0], focal[1]);
  }
  Pinhole pinhole{.camera = CentredCamera(Lens::kPinhole, sides[0], sides[1], focal[0]),
                  .turn = UprightTurn(k, orientation)};
  pinhole.camera.parameters[1] = focal[1];
  return pinhole;
}

}  // namespace rayweld
