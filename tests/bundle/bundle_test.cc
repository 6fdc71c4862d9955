#include "rayweld/bundle.h"

#include <algorithm>

#include "bundle/bundle_scene.h"
#include "bundle/cameras/problem_view.h"
#include "support/backend_test.h"

namespace rayweld {
namespace {

using BundleTest = BackendTest;
RAYWELD_ON_EVERY_BACKEND(BundleTest);

TEST_P(BundleTest, RecoversEveryLensFromExactPixels) {
  for (const Lens lens :
       {Lens::kSimplePinhole, Lens::kPinhole, Lens::kSimpleRadial, Lens::kRadial, Lens::kOpenCv}) {
    SCOPED_TRACE(Describe(lens).name);
    const BundleProblem truth = MakeBundleScene({.lens = lens, .cameras = 2});
    BundleProblem problem = Perturbed(truth);
    problem.cameras[0].parameters[Describe(lens).focal_count] += 10;
    const double initial_cost = ReferenceCost(problem);

    const BundleSummary summary =
        AdjustBundle(context(), problem, {.refine_principal_point = true, .max_iterations = 15});

    EXPECT_NEAR(summary.initial_cost, initial_cost, 1e-9 * initial_cost);
    EXPECT_LT(ReferenceCost(problem), 1e-10);
    for (int camera = 0; camera < 2; ++camera) {
      EXPECT_THAT(problem.cameras[camera].parameters,
                  testing::Pointwise(testing::DoubleNear(1e-4), truth.cameras[camera].parameters));
    }
  }
}

TEST_P(BundleTest, ZoomsOfOneLensShareAllButTheirFocalLength) {
  for (const LinearSolver solver : {LinearSolver::kCholesky, LinearSolver::kConjugateGradients}) {
    const BundleProblem truth = MakeBundleScene({.cameras = 6, .noise_px = 0.1});
    BundleProblem problem = Perturbed(truth);
    const std::vector owners(6, 2);
    AdjustProblem(context(),
                  {problem.cameras, problem.views, problem.points, problem.observations, owners},
                  {.refine_principal_point = true, .linear_solver = solver});
    EXPECT_LT(ReferenceCost(problem), ReferenceCost(truth));
    for (int camera = 0; camera < 6; ++camera) {
      const auto& found = problem.cameras[camera].parameters;
      EXPECT_NEAR(found[0], truth.cameras[camera].parameters[0], 2);
      for (int i = 1; i < 4; ++i) EXPECT_EQ(found[i], problem.cameras[0].parameters[i]);
      EXPECT_NEAR(found[3], -0.08, 0.005);
    }
  }
}

TEST_P(BundleTest, WeightsScaleErrorsAndLosses) {
  for (const LinearSolver solver : {LinearSolver::kCholesky, LinearSolver::kConjugateGradients}) {
    for (const Loss loss : {Loss::kSquared, Loss::kCauchy}) {
      const BundleProblem truth = MakeBundleScene({});
      BundleProblem problem = Perturbed(truth);
      std::vector<ObservationWeight> weights;
      double cost = 0;
      for (BundleObservation& observation : problem.observations) {
        const bool is_off = (observation.point + observation.view) % 7 == 0;
        observation.pixel[0] += is_off ? 2 : 0;
        weights.push_back({.precision = is_off ? 0.25F : 4, .share = is_off ? 1e-6F : 3});
        const double squared =
            weights.back().precision * Square(ReferenceError(problem, observation));
        cost += weights.back().share * (loss == Loss::kCauchy ? std::log1p(squared) : squared) / 2;
      }
      const BundleSummary summary = AdjustProblem(
          context(),
          {problem.cameras, problem.views, problem.points, problem.observations, {}, weights},
          {.loss = loss, .linear_solver = solver});
      EXPECT_NEAR(summary.initial_cost, cost, 1e-6 * cost);
      problem.observations = truth.observations;
      EXPECT_LT(ReferenceCost(problem), 1e-4);
    }
  }
}

TEST_P(BundleTest, RecoversAFisheyeFromPointsAllAroundIt) {
  Random random(5);
  BundleProblem truth{.cameras = {WideFisheye()}};
  for (int view = 0; view < 6; ++view) {
    truth.views.push_back({.camera_from_world = ToPose({RotationFromVector(NormalVector(random)),
                                                        0.7 * NormalVector(random)})});
  }
  int behind = 0;
  for (int point = 0; point < 300; ++point) {
    const Vec3d position = random.Uniform(4, 8) * Normalized(NormalVector(random));
    truth.points.push_back(position.entries);
    for (int view = 0; view < 6; ++view) {
      const Vec3d local = ToRigid(truth.views[view].camera_from_world) * position;
      if (Degrees(AngleBetween(local, Vec3d{0, 0, 1})) > 150) continue;
      behind += local[2] < 0 ? 1 : 0;
      truth.observations.push_back({view, point, ReferencePixel(WideFisheye(), local).entries});
    }
  }
  ASSERT_GT(behind, 600);
  for (const Precision precision : {Precision::kMixed, Precision::kDouble}) {
    BundleProblem problem = Perturbed(truth);
    AdjustBundle(context(), problem, {.max_iterations = 40, .precision = precision});
    EXPECT_LT(ReferenceCost(problem), 1e-10);
    EXPECT_THAT(problem.cameras[0].parameters,
                testing::Pointwise(testing::DoubleNear(1e-4), WideFisheye().parameters));
  }
}

TEST_P(BundleTest, EverySolverAndPrecisionReachesOneOptimum) {
  for (const auto& [lens, cameras] : {std::pair{Lens::kRadial, 9}, {Lens::kOpenCvFisheye, 2}}) {
    const BundleProblem truth =
        MakeBundleScene({.lens = lens, .cameras = cameras, .noise_px = 0.5});
    std::vector<double> costs;
    for (const LinearSolver solver : {LinearSolver::kCholesky, LinearSolver::kConjugateGradients}) {
      for (const Precision precision : {Precision::kMixed, Precision::kDouble}) {
        BundleProblem problem = Perturbed(truth);
        const BundleSummary summary =
            AdjustBundle(context(), problem, {.linear_solver = solver, .precision = precision});
        EXPECT_EQ(summary.iterations[0].cg_iterations == 0, solver == LinearSolver::kCholesky);
        costs.push_back(ReferenceCost(problem));
      }
    }
    EXPECT_LT(costs[0], ReferenceCost(truth));
    EXPECT_THAT(costs, testing::Each(testing::DoubleNear(costs[0], 1e-3 * costs[0])));
  }
}

TEST_P(BundleTest, ConjugateGradientsStepAlikeInEitherPrecisionAtEveryWidth) {
  for (const auto& [lens, is_centred] :
       {std::pair{Lens::kRadial, false}, {Lens::kRadial, true}, {Lens::kOpenCvFisheye, true}}) {
    const BundleProblem start =
        Perturbed(MakeBundleScene({.lens = lens, .points = 3001, .noise_px = 0.5}));
    const auto first_step = [&, frees_centre = is_centred](Precision precision) {
      BundleProblem problem = start;
      AdjustBundle(context(), problem,
                   {.refine_principal_point = frees_centre,
                    .max_iterations = 1,
                    .linear_solver = LinearSolver::kConjugateGradients,
                    .precision = precision});
      return ReferenceCost(problem);
    };
    // Later steps would make up for a wrong product or preconditioner.
    const double exact = first_step(Precision::kDouble);
    EXPECT_LT(exact, 0.5 * ReferenceCost(start));
    // Wide views have smaller blocks in the preconditioner of double precision.
    EXPECT_NEAR(first_step(Precision::kMixed), exact, (is_centred ? 1e-2 : 1e-3) * exact);
  }
}

TEST_P(BundleTest, ReordersAScrambledChainIntoABand) {
  // In their given order these views would fill 2,400 tiles of 16 kB.
  Context limited({.device = GetParam(), .memory_limit_bytes = 20'000'000});
  BundleProblem problem =
      Perturbed(MakeBundleScene({.views = 360, .points = 3600, .chain_width = 5}));
  const BundleSummary summary = AdjustBundle(
      limited, problem, {.max_iterations = 8, .linear_solver = LinearSolver::kCholesky});
  EXPECT_LT(ReferenceCost(problem), 1e-6 * summary.initial_cost);
}

TEST_P(BundleTest, CholeskyTakesAChainOfAnyLength) {
  // Over 2^16 views, of which only every 50th sees anything.
  constexpr int kSpread = 50;
  const BundleProblem chain =
      Perturbed(MakeBundleScene({.views = 1400, .points = 14'000, .chain_width = 4}));
  BundleProblem spread = chain;
  spread.views.resize(chain.views.size() * kSpread, chain.views[0]);
  for (std::size_t i = 0; i < chain.views.size(); ++i) spread.views[i * kSpread] = chain.views[i];
  for (BundleObservation& observation : spread.observations) observation.view *= kSpread;
  BundleProblem compact = chain;
  const BundleOptions options{.max_iterations = 2, .linear_solver = LinearSolver::kCholesky};

  AdjustBundle(context(), compact, options);
  AdjustBundle(context(), spread, options);

  EXPECT_LT(ReferenceCost(compact), 0.01 * ReferenceCost(chain));
  EXPECT_NEAR(ReferenceCost(spread), ReferenceCost(compact), 0.01 * ReferenceCost(compact));
}

TEST_P(BundleTest, SaysHowManyBytesAProblemNeeds) {
  Context limited({.device = GetParam(), .memory_limit_bytes = 100'000});
  BundleProblem problem = Perturbed(MakeBundleScene({.points = 3000}));
  const BundleOptions options{.max_iterations = 1,
                              .linear_solver = LinearSolver::kConjugateGradients};
  std::string message;
  try {
    AdjustBundle(limited, problem, options);
  } catch (const Error& error) {
    message = error.what();
  }
  ASSERT_THAT(message, testing::HasSubstr("needs about "));
  const double stated = std::stod(message.substr(message.find("about ") + 6));
  Context enough({.device = GetParam(), .memory_limit_bytes = 1.3 * stated});
  AdjustBundle(enough, problem, options);
  EXPECT_GT(static_cast<double>(enough.peak_buffer_bytes()), 0.7 * stated);
}

// The CPU stores Jacobians where it may, and recomputes them within the limit.
TEST_P(BundleTest, AMemoryLimitChangesOnlyTheRounding) {
  const BundleProblem start = Perturbed(MakeBundleScene({.points = 3000, .noise_px = 0.5}));
  const BundleOptions options{.loss = Loss::kHuber,
                              .fixed_views = {2},
                              .fixed_points = {0, 1500},
                              .max_iterations = 3,
                              .linear_solver = LinearSolver::kConjugateGradients};
  Context limited({.device = GetParam(), .memory_limit_bytes = 120 * start.observations.size()});
  BundleProblem freely = start;
  BundleProblem tightly = start;
  const BundleSummary summary = AdjustBundle(context(), freely, options);
  AdjustBundle(limited, tightly, options);
  EXPECT_LT(summary.final_cost, 0.5 * summary.initial_cost);
  EXPECT_NEAR(ReferenceCost(freely), ReferenceCost(tightly), 1e-3 * ReferenceCost(tightly));
  EXPECT_EQ(context().peak_buffer_bytes() > limited.peak_buffer_bytes(),
            GetParam() == Device::kCpu);
}

TEST_P(BundleTest, ASolverStartsAgainFromNewValues) {
  const BundleProblem start = Perturbed(MakeBundleScene({}));
  BundleProblem problem = start;
  BundleSolver solver(context(), problem);
  const BundleSummary first = solver.Solve();
  problem = start;
  EXPECT_EQ(solver.Solve().final_cost, first.final_cost);
  EXPECT_LT(ReferenceCost(problem), 1e-10);
  problem.points.push_back({});
  EXPECT_THAT([&] { solver.Solve(); }, ThrowsError("make a new BundleSolver"));
}

TEST_P(BundleTest, ReachesTheCostThatTheNoisePredicts) {
  // One camera for each view, far from the origin, and observations out of order.
  BundleProblem problem = Perturbed(MakeBundleScene(
      {.lens = Lens::kRadial, .cameras = 9, .noise_px = 0.5, .origin = {5e5, 4e6, 100}}));
  std::ranges::stable_sort(problem.observations, {}, &BundleObservation::view);
  const BundleSummary summary = AdjustBundle(context(), problem);
  // Chi-squared, within three deviations.
  const double freedoms = 2.0 * 1800 - (9 * 9 + 3 * 300 - 7);
  EXPECT_NEAR(summary.final_cost, 0.125 * freedoms, 3 * 0.125 * std::sqrt(2 * freedoms));
  EXPECT_NEAR(summary.final_cost, ReferenceCost(problem), 1e-3);
  EXPECT_EQ(summary.termination, BundleTermination::kConverged);
}

TEST_P(BundleTest, RobustLossesResistOutliers) {
  const BundleProblem truth = MakeBundleScene({});
  const auto worst_inlier_error = [&](Loss loss) {
    BundleProblem problem = Perturbed(truth);
    for (std::size_t i = 0; i < problem.observations.size(); i += 37) {
      problem.observations[i].pixel[i % 2] += 80;
    }
    AdjustBundle(context(), problem, {.loss = loss, .max_iterations = 40});
    double worst = 0;
    for (const auto& exact : truth.observations)
      worst = std::max(worst, ReferenceError(problem, exact));
    return worst;
  };
  EXPECT_GT(worst_inlier_error(Loss::kSquared), 10);
  EXPECT_LT(worst_inlier_error(Loss::kHuber), 2);
  EXPECT_LT(worst_inlier_error(Loss::kCauchy), 0.1);
}

TEST_P(BundleTest, WhatIsFixedKeepsItsBits) {
  const BundleProblem start = Perturbed(MakeBundleScene({.lens = Lens::kRadial}));
  BundleProblem problem = start;
  const BundleSummary summary = AdjustBundle(context(), problem,
                                             {.fixed_views = {2},
                                              .fixed_points = {7},
                                              .fixed_intrinsics = {{.camera = 0, .parameter = 4}},
                                              .max_iterations = 10});
  EXPECT_LT(summary.final_cost, 0.01 * summary.initial_cost);
  EXPECT_EQ(problem.views[2].camera_from_world.rotation, start.views[2].camera_from_world.rotation);
  EXPECT_EQ(problem.views[2].camera_from_world.translation,
            start.views[2].camera_from_world.translation);
  EXPECT_EQ(problem.points[7], start.points[7]);
  for (const int parameter : {1, 2, 4}) {
    EXPECT_EQ(problem.cameras[0].parameters[parameter], start.cameras[0].parameters[parameter]);
  }
}

TEST_P(BundleTest, APriorPullsByItsWeight) {
  const auto focal_with = [&](double deviation) {
    BundleProblem problem = Perturbed(MakeBundleScene({}));
    const BundleSummary summary =
        AdjustBundle(context(), problem, {.priors = {{.mean = 920, .deviation = deviation}}});
    const double focal = problem.cameras[0].parameters[0];
    EXPECT_NEAR(summary.final_cost, ReferenceCost(problem) + Square((focal - 920) / deviation) / 2,
                1e-6);
    return focal;
  };
  EXPECT_NEAR(focal_with(1e-3), 920, 0.01);
  EXPECT_NEAR(focal_with(1e3), 900, 0.01);
}

TEST_P(BundleTest, GivesTheSameBitsWithAnyThreadCount) {
  const BundleProblem start = Perturbed(MakeBundleScene({.points = 2000, .noise_px = 1}));
  Context single({.device = GetParam(), .threads = 1});
  for (const LinearSolver solver : {LinearSolver::kCholesky, LinearSolver::kConjugateGradients}) {
    BundleProblem first = start;
    BundleProblem second = start;
    AdjustBundle(context(), first, {.max_iterations = 4, .linear_solver = solver});
    AdjustBundle(single, second, {.max_iterations = 4, .linear_solver = solver});
    EXPECT_NE(first.points, start.points);
    EXPECT_EQ(first.points, second.points);
  }
}

TEST_P(BundleTest, UnobservedAndTwiceObservedPartsDoNoHarm) {
  BundleProblem problem = Perturbed(MakeBundleScene({}));
  problem.views.push_back({});
  problem.points.push_back({1, 2, 3});
  problem.observations.push_back(problem.observations[5]);
  AdjustBundle(context(), problem, {.max_iterations = 15});
  EXPECT_LT(ReferenceCost(problem), 1e-10);
  EXPECT_THAT(problem.points.back(), testing::ElementsAre(1, 2, 3));
}

TEST_P(BundleTest, NamesANonFiniteCost) {
  BundleProblem problem{.cameras = {CentredCamera(Lens::kPinhole, 10, 10, 10)},
                        .views = {{}},
                        .points = {{1, 1, 0}},
                        .observations = {{}}};
  const BundleSummary summary = AdjustBundle(context(), problem);
  EXPECT_EQ(summary.termination, BundleTermination::kNonFiniteCost);
  EXPECT_EQ(summary.non_finite_observation, 0);
}

TEST_P(BundleTest, NamesABadIndex) {
  BundleProblem problem = MakeBundleScene({});
  problem.observations[3].point = 300;
  EXPECT_THAT([&] { AdjustBundle(context(), problem); },
              ThrowsError("observations[3] names point 300"));
}

TEST_P(BundleTest, AdjustsAModel) {
  const BundleProblem problem = Perturbed(MakeBundleScene({}));
  Model model{.cameras = problem.cameras};
  for (const BundleView& view : problem.views) {
    model.views.push_back({.camera_from_world = view.camera_from_world});
  }
  for (const auto& position : problem.points) {
    model.points.push_back({.position = position, .error_px = 9});
  }
  model.track_offsets.resize(problem.points.size() + 1);
  for (const auto& [view, point, pixel] : problem.observations) {
    model.observations.push_back({view, static_cast<int>(model.views[view].pixels.size())});
    model.views[view].pixels.push_back(pixel);
    model.track_offsets[point + 1] = static_cast<int>(model.observations.size());
  }
  AdjustBundle(context(), model, {.max_iterations = 15});
  EXPECT_NEAR(model.cameras[0].parameters[0], 900, 1e-4);
  EXPECT_THAT(model.points, testing::Each(testing::Field(&Point::error_px, testing::Lt(1e-5))));
}

}  // namespace
}  // namespace rayweld
