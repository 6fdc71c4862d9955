// Rare lenses, rigs, rolling shutters and priors on places.
#include <limits>

#include "bundle/bundle_scene.h"
#include "math/lens.h"
#include "math/reference_shutter.h"
#include "support/backend_test.h"

namespace rayweld {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

using FullBundleTest = BackendTest;
RAYWELD_ON_EVERY_BACKEND(FullBundleTest);

const std::array<BundleOptions, 3> solvers{
    {{.linear_solver = LinearSolver::kCholesky},
     {.linear_solver = LinearSolver::kConjugateGradients},
     {.linear_solver = LinearSolver::kCholesky, .precision = Precision::kDouble}}};

Vec3d CentreOf(const BundleView& view) { return Centre(ToRigid(view.camera_from_world)); }

/// Five frames of two cameras. The last frame lacks its reference camera's view.
BundleProblem RigScene() {
  BundleProblem problem = MakeBundleScene({.cameras = 2, .views = 9});
  const Rigid3d second_from_rig{RotationFromVector(Vec3d{0.02, -0.1, 0.3}), {-0.5, 0.1, 0}};
  problem.rigs = {{.cameras = {{0, {}}, {1, ToPose(second_from_rig)}}}};
  problem.frames.resize(5);
  for (int view = 0; view < 9; ++view) {
    BundleView& own = problem.views[view];
    own.frame = view / 2;
    if (view == 8) own.camera = 1;
    if (view % 2 == 1)
      own.camera_from_world =
          ToPose(second_from_rig * ToRigid(problem.views[view - 1].camera_from_world));
  }
  for (auto& [view, point, pixel] : problem.observations) {
    const BundleView& own = problem.views[view];
    pixel = ReferencePixel(problem.cameras[own.camera],
                           ToRigid(own.camera_from_world) * Vec3d{problem.points[point]})
                .entries;
  }
  return problem;
}

// The projections themselves are held against pycolmap's elsewhere.
TEST_P(FullBundleTest, FitsEveryRareLensToExactPixels) {
  for (const LensDescription& lens : kLenses) {
    if (IsCommon(ModelOf(lens.lens).projection)) continue;
    SCOPED_TRACE(lens.name);
    BundleProblem truth = MakeBundleScene({});
    truth.cameras = {UnevenCamera(lens.lens)};
    for (auto& [view, point, pixel] : truth.observations) {
      const Vec3d local = ToRigid(truth.views[view].camera_from_world) * Vec3d{truth.points[point]};
      pixel = Project(ToIntrinsics(truth.cameras[0]), local).entries;
    }
    BundleProblem problem = Perturbed(truth);
    problem.cameras = truth.cameras;
    for (int i = 0; i < lens.parameter_count && lens.focal_count > 0; ++i)
      problem.cameras[0].parameters[i] *= 1.03;
    const BundleSummary summary =
        AdjustBundle(context(), problem, {.refine_principal_point = true, .max_iterations = 40});
    EXPECT_GT(summary.initial_cost, 1e3);
    // A thousandth of a pixel each. Terms of high order nearly repeat each other, and settle
    // slowly.
    EXPECT_LT(summary.final_cost, 1e-3);
    EXPECT_NEAR(problem.cameras[0].parameters[0], truth.cameras[0].parameters[0], 0.05);
  }
}

TEST_P(FullBundleTest, AKnownBaselineGivesTheScaleBack) {
  const BundleProblem truth = RigScene();
  for (const BundleOptions& options : solvers) {
    BundleProblem problem = Perturbed(truth);
    for (auto& point : problem.points) point = (1.1 * Vec3d{point}).entries;
    for (BundleView& view : problem.views) {
      for (double& value : view.camera_from_world.translation) value *= 1.1;
    }
    AdjustBundle(context(), problem, options);
    EXPECT_LT(ReferenceCost(problem), 1e-6);
    EXPECT_NEAR(Norm(CentreOf(problem.views[8]) - CentreOf(problem.views[0])),
                Norm(CentreOf(truth.views[8]) - CentreOf(truth.views[0])), 1e-4);
    EXPECT_EQ(problem.rigs[0].cameras[1].camera_from_rig.rotation,
              truth.rigs[0].cameras[1].camera_from_rig.rotation);
  }
}

TEST_P(FullBundleTest, FindsACamerasPoseInItsRig) {
  const BundleProblem truth = RigScene();
  const Pose& true_pose = truth.rigs[0].cameras[1].camera_from_rig;
  for (BundleOptions options : solvers) {
    BundleProblem problem = truth;
    Pose& pose = problem.rigs[0].cameras[1].camera_from_rig;
    pose =
        ToPose(Rigid3d{RotationFromVector(Vec3d{0.02, 0, 0.01}), {0.05, 0, -0.1}} * ToRigid(pose));
    options.fixed_views = {0, 3};  // Two frames, which hold the scale.
    options.refined_rig_cameras = {0, 1};
    AdjustBundle(context(), problem, options);
    EXPECT_LT(ReferenceCost(problem), 1e-6);
    EXPECT_THAT(pose.rotation, Pointwise(DoubleNear(1e-5), true_pose.rotation));
    EXPECT_THAT(pose.translation, Pointwise(DoubleNear(1e-5), true_pose.translation));
    EXPECT_EQ(problem.views[0].camera_from_world.translation,
              truth.views[0].camera_from_world.translation);
  }
}

TEST_P(FullBundleTest, FindsVelocitiesFromShearedPictures) {
  BundleProblem truth = MakeBundleScene({});
  truth.cameras[0].readout_s = {0, 0.03};
  Random random(5);
  for (BundleView& view : truth.views) {
    view.velocity = {(0.5 * NormalVector(random)).entries, NormalVector(random).entries};
  }
  for (auto& [view, point, pixel] : truth.observations) {
    pixel = RollingPixel(truth.cameras[0], ToRigid(truth.views[view].camera_from_world),
                         truth.views[view].velocity.value(), {truth.points[point]})
                .entries;
  }
  for (BundleOptions options : solvers) {
    BundleProblem problem = truth;
    for (BundleView& view : problem.views) view.velocity = Velocity{};
    options.refine_velocities = true;
    options.position_priors = {{0, CentreOf(truth.views[0]).entries, {1e-3, 1e-3, 1e-3}},
                               {1, CentreOf(truth.views[1]).entries, {1e-3, 1e-3, 1e-3}},
                               {2, CentreOf(truth.views[2]).entries, {1e-3, 1e-3, 1e-3}}};
    const BundleSummary summary = AdjustBundle(context(), problem, options);
    EXPECT_GT(summary.initial_cost, 1e3);
    EXPECT_LT(summary.final_cost, 1e-5);
    EXPECT_THAT(problem.views[4].velocity.value().linear,
                Pointwise(DoubleNear(0.01), truth.views[4].velocity.value().linear));
    EXPECT_THAT(problem.views[4].velocity.value().angular_rad_s,
                Pointwise(DoubleNear(0.01), truth.views[4].velocity.value().angular_rad_s));
  }
}

TEST_P(FullBundleTest, PriorsOnCamerasOrPointsMoveTheWholeScene) {
  const BundleProblem truth = MakeBundleScene({});
  const auto on_map = [](const Vec3d& place) {
    return (1.02 * place + Vec3d{0.1, 0, -0.2}).entries;
  };
  for (const bool is_on_points : {false, true}) {
    for (BundleOptions options : solvers) {
      for (int i = 0; i < 4; ++i) {
        if (is_on_points) {
          options.point_priors.push_back({i, on_map({truth.points[i]}), {0.01, 0.01, 0.02}});
        } else {
          options.position_priors.push_back(
              {i, on_map(CentreOf(truth.views[i])), {0.01, 0.01, 0.02}});
        }
      }
      // A wrong height that is given no weight.
      Vec3d wrong{on_map(CentreOf(truth.views[5]))};
      wrong[2] += 50;
      options.position_priors.push_back(
          {5, wrong.entries, {1, 1, std::numeric_limits<double>::infinity()}});
      BundleProblem problem = Perturbed(truth);
      AdjustBundle(context(), problem, options);
      EXPECT_LT(ReferenceCost(problem), 1e-5);
      EXPECT_THAT(problem.points[100], Pointwise(DoubleNear(1e-4), on_map({truth.points[100]})));
    }
  }
}

TEST_P(FullBundleTest, APriorCostsHalfItsSquaredDeviations) {
  BundleProblem problem = MakeBundleScene({});
  const BundleOptions options{
      .max_iterations = 0,
      .position_priors = {{0, (CentreOf(problem.views[0]) + Vec3d{0, 3, 0}).entries, {1, 1, 1}}},
      .point_priors = {{7, (Vec3d{problem.points[7]} + Vec3d{0, 0, 2}).entries, {1, 1, 0.5}}}};
  EXPECT_NEAR(AdjustBundle(context(), problem, options).initial_cost, (9 + 16) / 2.0, 1e-9);
}

TEST_P(FullBundleTest, RefusesRigsAndPriorsThatNameNothing) {
  BundleProblem problem = RigScene();
  EXPECT_THAT([&] { AdjustBundle(context(), problem, {.point_priors = {{3}, {3}}}); },
              ThrowsError("two priors"));
  EXPECT_THAT([&] { AdjustBundle(context(), problem, {.position_priors = {{9}}}); },
              ThrowsError("names view 9"));
  problem.rigs[0].cameras.pop_back();
  EXPECT_THAT([&] { AdjustBundle(context(), problem); }, ThrowsError("the rig of its frame lacks"));
  problem.views[0].frame = 5;
  EXPECT_THAT([&] { AdjustBundle(context(), problem); }, ThrowsError("names frame 5"));
}

}  // namespace
}  // namespace rayweld
