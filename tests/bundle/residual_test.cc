#include <gtest/gtest.h>

#include "bundle/cameras/camera_problem.h"
#include "bundle/positioning/ray_residual.h"
#include "math/reference_lens.h"

namespace rayweld {
namespace {

template <class Residual>
void ExpectJacobiansMatchDifferences(const Residual& residual, const typename Residual::View& view,
                                     const Vec3d& point,
                                     const typename Residual::Measurement& measured,
                                     int skipped_intrinsics = 0) {
  constexpr double kStep = 1e-6;
  constexpr double kTolerance = 1e-6;  // Single precision.
  const auto jacobians = residual.Differentiate(Residual::Round(view, point), {}, measured);
  for (int k = 0; k < Residual::kViewSize + 3; ++k) {
    if (k - 3 >= kPoseSize && k - 3 < kPoseSize + skipped_intrinsics) continue;
    Vec<double, Residual::kViewSize> view_step{};
    Vec3d point_step{};
    (k < 3 ? point_step[k] : view_step[k - 3]) = kStep;
    const auto at = [&](double sign) {
      return residual.Evaluate(Residual::Moved(view, sign * view_step), point + sign * point_step,
                               measured);
    };
    const auto numeric = (at(1) - at(-1)) / (2 * kStep);
    const auto analytic = k < 3 ? Column(jacobians.by_point, k) : Column(jacobians.by_view, k - 3);
    EXPECT_LT(Norm(numeric - Cast<double>(analytic)), kTolerance * (1 + Norm(numeric))) << k;
  }
}

template <class State>
State LookingAtTheOrigin(Lens lens) {
  const Intrinsics<double> k = ToIntrinsics(UnevenCamera(lens));
  State view{};
  view.camera_from_world = RotationFromVector(Vec3d{0.3, -0.5, 0.2});
  view.centre = {0.5, -0.2, -3};
  view.intrinsics = {.fx = k.fx, .fy = k.fy, .cx = k.cx, .cy = k.cy, .projection = k.projection};
  for (int i = 0; i < view.intrinsics.distortion.kSize; ++i)
    view.intrinsics.distortion[i] = k.distortion[i];
  view.one_focal_length = !HasTwoFocalLengths(lens);
  return view;
}

TEST(ResidualTest, ReprojectionJacobiansMatchDifferences) {
  for (const LensDescription& lens : kLenses) {
    if (!IsCommon(ModelOf(lens.lens).projection)) continue;
    SCOPED_TRACE(lens.name);
    const auto view = LookingAtTheOrigin<CameraState>(lens.lens);
    for (const Vec3d& point : {Vec3d{1, 0.7, 0.4}, Vec3d{-2, -1, -7}}) {  // The second is behind.
      ExpectJacobiansMatchDifferences(FloatGeneral{}, view, point, {});
      if (IsRadialLens(lens.lens)) ExpectJacobiansMatchDifferences(FloatCentred{}, view, point, {});
    }
  }
}

TEST(ResidualTest, JacobiansOfEveryLensInAMovingRigMatchDifferences) {
  for (const LensDescription& lens : kLenses) {
    SCOPED_TRACE(lens.name);
    auto view = LookingAtTheOrigin<FullCameraState>(lens.lens);
    view.rig_from_world = view.camera_from_world;
    view.origin = view.centre;
    view.camera_from_rig = RotationFromVector(Vec3d{0.1, 0.2, -0.4});
    view.lever = {0.3, -0.1, 0.2};
    view.shutter = {.seconds_per_px = {1e-5, 3e-5},
                    .centre_px = {600, 450},
                    .angular = {0.9, -0.7, 0.5},
                    .linear = {2, 1, -3}};
    view.Place();
    // A panorama's focal lengths and principal point are no parameters.
    const int skipped = lens.focal_count == 0 ? kIntrinsicSlots : 0;
    ExpectJacobiansMatchDifferences(DoubleFull{}, view, {1, 0.7, 0.4}, {900, 800}, skipped);
    ExpectJacobiansMatchDifferences(FloatFull{}, view, {1, 0.7, 0.4}, {900, 800}, skipped);
  }
}

TEST(ResidualTest, RayJacobiansMatchDifferences) {
  for (const RayDistance distance : {RayDistance::kToHalfLine, RayDistance::kChord}) {
    for (const Vec3d& point : {Vec3d{1, 2, 5}, Vec3d{0.5, -1, 0.2}}) {  // Beyond and within 1.
      ExpectJacobiansMatchDifferences(RayResidual{distance}, {0.1, 0.2, 0.3}, point, {0, 0.6, 0.8});
    }
  }
}

}  // namespace
}  // namespace rayweld
