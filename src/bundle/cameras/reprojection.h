// The reprojection residual and its analytic Jacobians.
#pragma once

#include <cmath>
#include <type_traits>

#include "bundle/cameras/lens_jacobians.h"
#include "bundle/solver/residual.h"
#include "math/rigid.h"

namespace rayweld {

inline constexpr int kPoseSize = 6;

/// Holding the centre rather than a translation keeps turns apart from shifts, and the difference
/// from a point small, however far the scene is from the origin.
template <int kCount>
struct alignas(16) CameraStateWith {
  Mat3d camera_from_world;
  Vec3d centre;
  Intrinsics<double, kCount> intrinsics;
  bool one_focal_length;  ///< kFocal then moves fy too.
  bool steps_straight;    ///< Whether other views must take just the same step in what they share.
};
using CameraState = CameraStateWith<kCommonDistortionCount>;

/// What the residuals of cameras share.
struct ProjectiveResidual {
  using Measurement = Vec2d;
  static constexpr int kSize = 2;
  static constexpr bool kIsProjective = true;
  static constexpr int kZoomSlot = kPoseSize + kFocal;

  /// A large zoom is far from linear. One damping cannot suit thousands of cameras, so each has
  /// this limit of its own, and the points then follow the shortened step.
  template <int kViewSize>
  HOST_DEVICE static Vec<double, kViewSize> Shortened(const auto& view,
                                                      const Vec<double, kViewSize>& step) {
    constexpr double kMaxZoom = 0.2;  // A share of the focal length. Set by trial.
    const double zoom = std::abs(step[kZoomSlot] / view.intrinsics.fx);
    return zoom > kMaxZoom && !view.steps_straight ? step * (kMaxZoom / zoom) : step;
  }

  /// Zooming in while backing away changes only the perspective, which is linear in the inverse of
  /// the focal length. A straight step along that valley overshoots, often through the scene. This
  /// one is the same to first order, and is straight in that inverse.
  template <int kViewSize>
  HOST_DEVICE static Vec<double, kViewSize> Bent(const auto& view, Vec<double, kViewSize> step) {
    if (view.steps_straight || !view.one_focal_length || step[kZoomSlot] == 0) return step;
    const double factor = 1 / (1 - step[kZoomSlot] / view.intrinsics.fx);
    const Vec3d axis = Row(view.camera_from_world, 2);
    const double forward = Dot(axis, Vec3d{{step[3], step[4], step[5]}});
    UNROLL for (int i = 0; i < 3; ++i) step[3 + i] += (factor - 1) * forward * axis[i];
    step[kZoomSlot] *= factor;
    return step;
  }
};

/// For a lone camera with a global shutter and a common projection. With fewer than kCommonSlots,
/// every lens must be a RadialLens.
template <class T, int kSlots>
struct Reprojection : ProjectiveResidual {
  using Real = T;
  using View = CameraState;
  static constexpr int kViewSize = kPoseSize + kSlots;
  static constexpr bool kRadial = kSlots < kCommonSlots;

  struct RoughView {
    Mat3<T> camera_from_world;
    Vec3<T> centre;
    std::conditional_t<kRadial, RadialLens<T>, GeneralLens<T, kCommonDistortionCount>> lens;
  };

  HOST_DEVICE static Vec2d Evaluate(const View& view, const Vec3d& point, const Vec2d& pixel) {
    const auto& k = view.intrinsics;
    const Vec3d local = view.camera_from_world * (point - view.centre);
    if constexpr (kRadial) {
      return ProjectRadially(k, local) - pixel;
    } else {
      return Project(k, local) - pixel;
    }
  }

  /// The unit direction of a pixel in the world.
  HOST_DEVICE static Vec3d Ray(const View& view, const Vec2d& pixel) {
    const auto& k = view.intrinsics;
    const Mat3d world_from_camera = Transpose(view.camera_from_world);
    if constexpr (kRadial) {
      return world_from_camera * Perspective::Unproject(k.distortion, k.ToImage(pixel));
    } else {
      return world_from_camera * Unproject(k, pixel);
    }
  }

  static constexpr RoughView Round(const View& view, const Vec3d& origin) {
    const auto k = Cast<T>(view.intrinsics);
    RoughView rough{.camera_from_world = Cast<T>(view.camera_from_world),
                    .centre = Cast<T>(view.centre - origin)};
    if constexpr (kRadial) {
      rough.lens = {k.fx, k.distortion[0], k.distortion[1]};
    } else {
      rough.lens = {k, view.one_focal_length};
    }
    return rough;
  }

  HOST_DEVICE static Jacobians<T, kSize, kViewSize> Differentiate(const RoughView& view,
                                                                  const Vec3<T>& point,
                                                                  const Vec2d& /*pixel*/) {
    const Vec3<T> local = view.camera_from_world * (point - view.centre);
    const LensJacobians<T> lens = DifferentiateLens(view.lens, local);
    Jacobians<T, kSize, kViewSize> jacobians{.by_point = lens.by_local * view.camera_from_world};
    UNROLL for (int row = 0; row < 2; ++row) {
      const Vec3<T> by_turn = Cross(local, Row(lens.by_local, row));
      UNROLL for (int i = 0; i < 3; ++i) {
        jacobians.by_view(row, i) = by_turn[i];
        jacobians.by_view(row, 3 + i) = -jacobians.by_point(row, i);
      }
      UNROLL for (int i = 0; i < kSlots; ++i) {
        jacobians.by_view(row, kPoseSize + i) = lens.by_slot[i][row];
      }
    }
    return jacobians;
  }

  HOST_DEVICE static View Moved(View view, const Vec<double, kViewSize>& step) {
    view.camera_from_world =
        RotationFromVector(Vec3d{{step[0], step[1], step[2]}}) * view.camera_from_world;
    view.centre += Vec3d{{step[3], step[4], step[5]}};
    MoveLens<kSlots>(step, kPoseSize, view.one_focal_length, view.intrinsics);
    return view;
  }
};

}  // namespace rayweld
