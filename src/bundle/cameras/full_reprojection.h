// The reprojection residual of any camera: with any lens, in a rig, and with a rolling shutter.
//
// A rig has the rotation R and the origin c. At a pixel's time t it has turned by t w and moved by
// t v. A camera with the rotation M in it, whose centre is at the lever l, then has a point X at
//
//   M (R exp(-t w) (X - c - t v) - l).
//
// Each view holds its own copy of what it shares with others, and all copies take the same steps.
#pragma once

#include "bundle/cameras/reprojection.h"
#include "math/shutter.h"

namespace rayweld {

/// Two more groups of three turns and three shifts follow the intrinsics, each in a band of its
/// own.
inline constexpr int kMountSlot = RoundUp(kPoseSize + kIntrinsicSlots, kBandOfWideView);
inline constexpr int kVelocitySlot = kMountSlot + kBandOfWideView;
inline constexpr int kFullViewSize = kVelocitySlot + kBandOfWideView;

/// The camera's own rotation and centre follow from the rest. A lone camera is a rig of one.
struct FullCameraState : CameraStateWith<kMaxDistortionCount> {
  Mat3d rig_from_world;
  Vec3d origin;
  Mat3d camera_from_rig;
  Vec3d lever;
  Shutter<double> shutter;  ///< With the velocity of the origin.

  constexpr void Place() {
    camera_from_world = camera_from_rig * rig_from_world;
    centre = origin + Transpose(rig_from_world) * lever;
  }
};

template <class T>
struct FullReprojection : ProjectiveResidual {
  using Real = T;
  using View = FullCameraState;
  static constexpr int kViewSize = kFullViewSize;

  struct RoughView {
    Mat3<T> rig_from_world;
    Vec3<T> centre;  ///< The rig's origin.
    Mat3<T> camera_from_rig;
    Vec3<T> lever;
    Shutter<T> shutter;
    GeneralLens<T, kMaxDistortionCount> lens;
  };

  HOST_DEVICE static Vec2d Evaluate(const View& view, const Vec3d& point, const Vec2d& pixel) {
    Vec3d offset = point - view.origin;
    if (view.shutter.rolls()) {
      const double time = view.shutter.TimeOf(pixel);
      offset =
          RotationFromVector(view.shutter.angular * -time) * (offset - view.shutter.linear * time);
    }
    return Miss(view.intrinsics, view.camera_from_rig * (view.rig_from_world * offset - view.lever),
                pixel);
  }

  /// It is only a start for fitting a point, so the shutter is left out.
  HOST_DEVICE static Vec3d Ray(const View& view, const Vec2d& pixel) {
    return Transpose(view.camera_from_world) * Unproject(view.intrinsics, pixel);
  }

  static constexpr RoughView Round(const View& view, const Vec3d& origin) {
    return {.rig_from_world = Cast<T>(view.rig_from_world),
            .centre = Cast<T>(view.origin - origin),
            .camera_from_rig = Cast<T>(view.camera_from_rig),
            .lever = Cast<T>(view.lever),
            .shutter = Cast<T>(view.shutter),
            .lens = {Cast<T>(view.intrinsics), view.one_focal_length}};
  }

  HOST_DEVICE static Jacobians<T, kSize, kViewSize> Differentiate(const RoughView& view,
                                                                  const Vec3<T>& point,
                                                                  const Vec2d& observed) {
    const Vec2<T> pixel = Cast<T>(observed);
    const T time = view.shutter.TimeOf(pixel);
    const Vec3<T> turn = view.shutter.angular * -time;
    const Vec3<T> offset = point - view.centre - view.shutter.linear * time;
    Mat3<T> rotation = view.rig_from_world;
    if (view.shutter.rolls()) rotation = rotation * RotationFromVector(turn);
    const Vec3<T> in_rig = rotation * offset;
    const Vec3<T> local = view.camera_from_rig * (in_rig - view.lever);

    const LensJacobians<T> lens = DifferentiateLens(view.lens, local);
    const Mat<T, 2, 3> by_local = OnSphere(view.lens.intrinsics, pixel, lens.by_local);
    const Mat<T, 2, 3> by_in_rig = by_local * view.camera_from_rig;
    Jacobians<T, kSize, kViewSize> jacobians{.by_point = by_in_rig * rotation};
    UNROLL for (int row = 0; row < 2; ++row) {
      const auto set = [&](int slot, const Vec3<T>& by_turn, const Vec3<T>& by_shift) {
        UNROLL for (int i = 0; i < 3; ++i) {
          jacobians.by_view(row, slot + i) = by_turn[i];
          jacobians.by_view(row, slot + 3 + i) = by_shift[i];
        }
      };
      const Vec3<T> by_point = Row(jacobians.by_point, row);
      set(0, Cross(in_rig, Row(by_in_rig, row)), -by_point);
      set(kMountSlot, Cross(local, Row(by_local, row)), -Row(by_in_rig, row));
      // The right Jacobian of the exponential, to second order: a readout turns by hundredths.
      const Vec3<T> plain = Cross(offset, by_point);
      const Vec3<T> once = Cross(turn, plain);
      set(kVelocitySlot, (plain + once / T{2} + Cross(turn, once) / T{6}) * -time,
          by_point * -time);
      UNROLL for (int i = 0; i < kIntrinsicSlots; ++i) {
        jacobians.by_view(row, kPoseSize + i) = lens.by_slot[i][row];
      }
    }
    return jacobians;
  }

  HOST_DEVICE static View Moved(View view, const Vec<double, kViewSize>& step) {
    const auto at = [&](int slot) { return Vec3d{{step[slot], step[slot + 1], step[slot + 2]}}; };
    view.rig_from_world = RotationFromVector(at(0)) * view.rig_from_world;
    view.origin += at(3);
    MoveLens<kIntrinsicSlots>(step, kPoseSize, view.one_focal_length, view.intrinsics);
    view.camera_from_rig = RotationFromVector(at(kMountSlot)) * view.camera_from_rig;
    view.lever += at(kMountSlot + 3);
    view.shutter.angular += at(kVelocitySlot);
    view.shutter.linear += at(kVelocitySlot + 3);
    view.Place();
    return view;
  }
};

}  // namespace rayweld
