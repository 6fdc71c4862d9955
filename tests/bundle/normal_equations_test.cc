#include "rayweld/normal_equations.h"

#include <bit>
#include <vector>

#include "bundle/bundle_scene.h"
#include "support/backend_test.h"

namespace rayweld {
namespace {

using NormalEquationsTest = BackendTest;
RAYWELD_ON_EVERY_BACKEND(NormalEquationsTest);

constexpr int kCameras = 4;

/// All residuals, from all parameters in the order of a file.
std::vector<double> Residuals(const BalProblem& problem, const std::vector<double>& values) {
  const auto triple = [&](int first) {
    return Vec3d{values[first], values[first + 1], values[first + 2]};
  };
  std::vector<double> residuals;
  for (const auto& [view, point, pixel] : problem.observations) {
    const Vec3d local = RotationFromVector(triple(9 * view)) * triple(9 * kCameras + 3 * point) +
                        triple(9 * view + 3);
    const auto [focal, k1, k2] = triple(9 * view + 6).entries;
    const Vec2d plane = Vec2d{local[0], local[1]} / -local[2];
    const double r2 = SquaredNorm(plane);
    for (int axis = 0; axis < 2; ++axis) {
      residuals.push_back(focal * (1 + k1 * r2 + k2 * r2 * r2) * plane[axis] - pixel[axis]);
    }
  }
  return residuals;
}

TEST_P(NormalEquationsTest, SolvesTheSystemThatDifferencesGive) {
  Random random(5);
  BalProblem problem;
  std::vector<double> values;
  for (int view = 0; view < kCameras; ++view) {
    problem.cameras.push_back({.rotation = (0.2 * view * NormalVector(random)).entries,
                               .translation = (NormalVector(random) + Vec3d{0, 0, -8}).entries,
                               .intrinsics = {20, 0.1, -0.05}});
    for (const double value : std::bit_cast<std::array<double, 9>>(problem.cameras.back())) {
      values.push_back(value);
    }
  }
  for (int point = 0; point < 70; ++point) {
    problem.points.push_back(NormalVector(random).entries);
    values.insert(values.end(), problem.points.back().begin(), problem.points.back().end());
    for (int view = 0; view < point % (kCameras + 1); ++view) {
      problem.observations.push_back({view, point, {random.Normal(), random.Normal()}});
    }
  }

  NormalEquations system(context(), problem);
  Buffer<double> solution(context(), system.unknowns());
  ASSERT_EQ(system.Solve(solution, {.tolerance = 1e-10}).termination, CgTermination::kConverged);
  const std::vector<double> x = ToHost(context(), solution);

  // The system says x = -Jᵀ (r + J x).
  std::vector<std::vector<double>> columns;
  std::vector<double> moved = Residuals(problem, values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    constexpr double kStep = 1e-5;
    std::vector<double> up = values;
    std::vector<double> down = values;
    up[i] += kStep;
    down[i] -= kStep;
    std::vector<double>& column = columns.emplace_back(Residuals(problem, up));
    const std::vector<double> below = Residuals(problem, down);
    for (std::size_t row = 0; row < moved.size(); ++row) {
      column[row] = (column[row] - below[row]) / (2 * kStep);
      moved[row] += column[row] * x[i];
    }
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    double gradient = 0;
    for (std::size_t row = 0; row < moved.size(); ++row) gradient += columns[i][row] * moved[row];
    EXPECT_NEAR(x[i], -gradient, 1e-5) << i;
  }
}

}  // namespace
}  // namespace rayweld
