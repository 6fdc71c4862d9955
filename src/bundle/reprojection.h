// The reprojection residual and its analytic Jacobians.
#pragma once

#include <cstdint>

#include "bundle/residual.h"
#include "math/lens.h"
#include "math/rigid.h"

namespace rayweld {

/// The intrinsics in a view's step, after its three turns and three shifts. The most often refined
/// come first, so that a solver for few of them works on small blocks.
enum IntrinsicSlot : std::uint8_t {
  kFocal,
  kK1,
  kK2,
  kCx,
  kCy,
  kFocalY,
  kP1,
  kP2,
  kIntrinsicSlots
};

inline constexpr int kPoseSize = 6;

/// Holding the centre rather than a translation keeps turns apart from shifts, and the difference
/// from a point small, however far the scene is from the origin.
struct CameraState {
  Mat3d camera_from_world;
  Vec3d centre;
  Intrinsics<double> intrinsics;
  bool one_focal_length;  ///< kFocal then moves fy too.
};

template <class T, int kSlots>
struct Reprojection {
  using Real = T;
  using View = CameraState;
  using Measurement = Vec2d;
  static constexpr int kSize = 2;
  static constexpr int kViewSize = kPoseSize + kSlots;

  static constexpr Vec2d Evaluate(const View& view, const Vec3d& point, const Vec2d& pixel) {
    return Project(view.intrinsics, view.camera_from_world * (point - view.centre)) - pixel;
  }

  static constexpr Jacobians<T, kSize, kViewSize> Differentiate(const View& view,
                                                                const Vec3d& point,
                                                                const Vec2d& /*pixel*/) {
    const Intrinsics<T> k = Cast<T>(view.intrinsics);
    const Vec3<T> local = Cast<T>(view.camera_from_world * (point - view.centre));
    const T inverse_depth = 1 / local[2];
    const T x = local[0] * inverse_depth;
    const T y = local[1] * inverse_depth;
    const T r2 = x * x + y * y;
    const Mat<T, 2, 3> by_local = ProjectionJacobian(k, local);
    const Mat<T, 2, 3> by_turn = by_local * Skew(-local);

    const Vec2<T> distorted = Distort(k, Vec2<T>{x, y});
    const Mat<T, kIntrinsicSlots, 2> by_slot{distorted[0],
                                             view.one_focal_length ? distorted[1] : 0,  // kFocal
                                             k.fx * x * r2,
                                             k.fy * y * r2,  // kK1
                                             k.fx * x * r2 * r2,
                                             k.fy * y * r2 * r2,  // kK2
                                             1,
                                             0,  // kCx
                                             0,
                                             1,  // kCy
                                             0,
                                             distorted[1],  // kFocalY
                                             k.fx * 2 * x * y,
                                             k.fy * (r2 + 2 * y * y),  // kP1
                                             k.fx * (r2 + 2 * x * x),
                                             k.fy * 2 * x * y};  // kP2

    Jacobians<T, kSize, kViewSize> jacobians{.by_point =
                                                 by_local * Cast<T>(view.camera_from_world)};
    UNROLL for (int row = 0; row < 2; ++row) {
      UNROLL for (int i = 0; i < 3; ++i) {
        jacobians.by_view(row, i) = by_turn(row, i);
        jacobians.by_view(row, 3 + i) = -jacobians.by_point(row, i);
      }
      UNROLL for (int i = 0; i < kSlots; ++i) jacobians.by_view(row, kPoseSize + i) =
          by_slot(i, row);
    }
    return jacobians;
  }

  HOST_DEVICE static View Moved(View view, const Vec<double, kViewSize>& step) {
    view.camera_from_world =
        RotationFromVector(Vec3d{step[0], step[1], step[2]}) * view.camera_from_world;
    view.centre += Vec3d{step[3], step[4], step[5]};
    Vec<double, kIntrinsicSlots> change{};
    UNROLL for (int i = 0; i < kSlots; ++i) change[i] = step[kPoseSize + i];
    Intrinsics<double>& k = view.intrinsics;
    k.fx += change[kFocal];
    k.fy += change[view.one_focal_length ? kFocal : kFocalY];
    k.cx += change[kCx];
    k.cy += change[kCy];
    k.k1 += change[kK1];
    k.k2 += change[kK2];
    k.p1 += change[kP1];
    k.p2 += change[kP2];
    return view;
  }
};

}  // namespace rayweld
