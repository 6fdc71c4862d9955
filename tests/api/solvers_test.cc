#include <array>
#include <cmath>
#include <vector>

#include "api/user.h"
#include "rayweld/bal.h"
#include "rayweld/bundle.h"
#include "rayweld/cg.h"
#include "rayweld/cg_eigen.h"
#include "rayweld/normal_equations.h"

namespace user {
namespace {

using namespace rayweld;

/// Two cameras, one unit apart, see the point (0, 0, 10). It starts one unit too far away.
BundleProblem OnePoint() {
  return {.cameras = {CentredCamera(Lens::kSimplePinhole, 1, 1, 100)},
          .views = {BundleView{.camera = 0, .camera_from_world = {}},
                    BundleView{.camera = 0, .camera_from_world = {.translation = {1, 0, 0}}}},
          .points = {{0, 0, 11}},
          .observations = {BundleObservation{.view = 0, .point = 0, .pixel = {0, 0}},
                           BundleObservation{.view = 1, .point = 0, .pixel = {10, 0}}}};
}

TEST_F(Api, EveryLossAndSolverMovesAPointIntoPlace) {
  for (const auto& [loss, solver] : {std::pair(Loss::kSquared, LinearSolver::kAuto),
                                     {Loss::kHuber, LinearSolver::kCholesky},
                                     {Loss::kCauchy, LinearSolver::kConjugateGradients}}) {
    for (const Precision precision : {Precision::kMixed, Precision::kDouble}) {
      BundleProblem problem = OnePoint();
      const BundleOptions options{
          .loss = loss,
          .loss_scale_px = 2,
          .refine_focal_length = true,
          .refine_principal_point = true,
          .refine_distortion = false,
          .share_intrinsics = true,
          .fixed_views = {0, 1},
          .fixed_points = {},
          .fixed_intrinsics = {FixedIntrinsic{.camera = 0, .parameter = 1}, {0, 2}},
          .priors = {IntrinsicPrior{.camera = 0, .parameter = 0, .mean = 100, .deviation = 0.01}},
          .max_iterations = 100,
          .cost_tolerance = 1e-6,
          .max_seconds = std::nullopt,
          .linear_solver = solver,
          .precision = precision};
      const BundleSummary summary = AdjustBundle(context(), problem, options);
      EXPECT_EQ(summary.termination, BundleTermination::kConverged);
      EXPECT_NEAR(problem.points[0][2], 10, 1e-6);  // The data are exact.
      const BundleIteration& last = summary.iterations.back();
      EXPECT_EQ(last.cost, summary.final_cost);
      EXPECT_TRUE(last.seconds >= 0 && last.cg_iterations >= 0);
    }
  }
}

TEST_F(Api, ASummarySaysWhyTheSolverStopped) {
  BundleProblem problem = OnePoint();
  EXPECT_EQ(AdjustBundle(context(), problem, {.max_seconds = 0}).termination,
            BundleTermination::kTimeLimit);
  BundleSolver solver = Moved(BundleSolver(context(), problem, {.max_iterations = 0}));
  const BundleSummary start = solver.Solve();
  EXPECT_EQ(start.termination, BundleTermination::kIterationLimit);
  EXPECT_NEAR(start.initial_cost, std::pow(10 - 100.0 / 11, 2) / 2, 1e-12);
  problem.points[0] = {1, 1, 0};
  const BundleSummary broken = solver.Solve();
  EXPECT_EQ(broken.termination, BundleTermination::kNonFiniteCost);
  EXPECT_EQ(broken.non_finite_observation, 0);
}

TEST_F(Api, ABalProblemIsWrittenReadAndSolved) {
  const BalCamera left{.rotation = {}, .translation = {}, .intrinsics = {100, 0, 0}};
  const BalCamera right{.translation = {1, 0, 0}, .intrinsics = {100, 0, 0}};
  WriteBal(
      context(), folder() / "problem.txt",
      {.cameras = {left, right}, .points = {{0, 0, -11}}, .observations = OnePoint().observations});
  BalProblem problem = ReadBal(context(), folder() / "problem.txt");
  EXPECT_TRUE(problem.cameras.at(1) == right);

  NormalEquations equations = Moved(NormalEquations(context(), problem));
  ASSERT_EQ(equations.unknowns(), 2 * 9 + 3);
  Buffer<double> step(context(), equations.unknowns());
  EXPECT_LT(equations.Solve(step, {.tolerance = 1e-9}).relative_residual, 1e-8);
  AdjustBundle(context(), problem,
               {.refine_focal_length = false, .refine_distortion = false, .fixed_views = {0, 1}});
  EXPECT_NEAR(problem.points[0][2], -10, 1e-6);
}

// [4 1; 1 3] (1, 2) = (6, 7). The tolerances are of the solver's.
TEST_F(Api, ConjugateGradientsSolveASystem) {
  const std::array offsets{0, 2, 4};
  const std::array columns{0, 1, 0, 1};
  std::array values{4.0, 1.0, 1.0, 3.0};
  const std::array b{6.0, 7.0};
  const SparseMatrixView matrix{
      .row_offsets = offsets, .columns = columns, .values = values, .block_size = 1};
  const CgResult result =
      SolveCg(context(), matrix, b,
              CgOptions{.tolerance = 1e-10, .max_iterations = 9, .start = CgStart::kZero},
              PreconditionerOptions{.kind = Preconditioner::kBlockJacobi, .block_sizes = {2}});
  EXPECT_NEAR(result.x[1], 2, 1e-9);
  EXPECT_EQ(result.summary.termination, CgTermination::kConverged);
  EXPECT_EQ(result.summary.iterations, 1);

  CgSolver solver = Moved(CgSolver(context(), matrix, {.kind = Preconditioner::kJacobi}));
  Buffer<double> x = ToDevice(context(), std::array{1.0, 1.0});
  const CgSummary guess =
      solver.Solve(ToDevice(context(), b), x, {.max_iterations = 0, .start = CgStart::kGiven});
  EXPECT_EQ(guess.termination, CgTermination::kIterationLimit);
  EXPECT_NEAR(guess.relative_residual, std::sqrt(10.0 / 85), 1e-12);
  values[0] = -4;
  EXPECT_EQ(SolveCg(context(), matrix, b).summary.termination, CgTermination::kBreakdown);
}

TEST_F(Api, ConjugateGradientsTakeAnEigenMatrix) {
  Eigen::SparseMatrix<double> matrix(1, 1);
  matrix.setIdentity();
  EXPECT_EQ(ViewOf(matrix).values.size(), 1);
  Eigen::VectorXd b(1);
  b[0] = 3;
  EXPECT_EQ(SolveCg(context(), matrix, b).x, std::vector{3.0});
}

}  // namespace
}  // namespace user
