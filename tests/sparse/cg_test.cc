#include "rayweld/cg.h"

#include <cmath>
#include <limits>
#include <vector>

#include "math/random.h"
#include "rayweld/cg_eigen.h"
#include "support/backend_test.h"

namespace rayweld {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::Pointwise;

using CgTest = BackendTest;
RAYWELD_ON_EVERY_BACKEND(CgTest);

struct Matrix {
  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<double> values;

  void Add(int column, double value) {
    columns.push_back(column);
    values.push_back(value);
  }
  void EndRow() { offsets.push_back(static_cast<int>(columns.size())); }
  SparseMatrixView view() const { return {offsets, columns, values}; }

  std::vector<double> Times(const std::vector<double>& x) const {
    std::vector<double> product(x.size());
    for (std::size_t row = 0; row < x.size(); ++row) {
      for (int i = offsets[row]; i < offsets[row + 1]; ++i)
        product[row] += values[i] * x[columns[i]];
    }
    return product;
  }
};

/// A chain of springs whose first node is tied to all: rows of 4 entries, and one of `size`.
Matrix Arrow(int size) {
  Matrix matrix;
  for (int row = 0; row < size; ++row) {
    matrix.Add(row, row == 0 ? 2.5 + 0.01 * size : 2.11);
    if (row > 0) matrix.Add(row - 1, -1);
    if (row + 1 < size) matrix.Add(row + 1, -1);
    if (row > 0) matrix.Add(0, -0.01);
    for (int column = 1; column < size && row == 0; ++column) matrix.Add(column, -0.01);
    matrix.EndRow();
  }
  return matrix;
}

std::vector<double> RandomVector(int size) {
  Random random(size);
  std::vector<double> x(size);
  for (double& entry : x) entry = random.Normal();
  return x;
}

TEST_P(CgTest, RecoversAKnownSolutionAtEverySize) {
  for (const int size : {0, 1, 2, 65, 256, 257, 1025, 5000}) {
    const Matrix matrix = Arrow(size);
    const std::vector<double> x = RandomVector(size);
    const CgResult result =
        SolveCg(context(), matrix.view(), matrix.Times(x), {.tolerance = 1e-12});
    EXPECT_EQ(result.summary.termination, CgTermination::kConverged) << size;
    EXPECT_LT(result.summary.relative_residual, 1e-11) << size;
    EXPECT_THAT(result.x, Pointwise(DoubleNear(1e-8), x)) << size;
  }
}

TEST_P(CgTest, TakesOneIterationForEachDistinctEigenvalue) {
  // Each block has the eigenvalues 1 and 3, so Jacobi leaves two and block-Jacobi one.
  const std::vector offsets{0, 1, 2, 3};
  const std::vector columns{0, 1, 2};
  const std::vector<double> values{2, 1, 1, 2, 2, -1, -1, 2, 2, 1, 1, 2};
  const SparseMatrixView matrix{offsets, columns, values, 2};
  const std::vector<double> b{4, 5, 2, 5, 16, 17};
  for (const auto& [preconditioner, iterations] :
       {std::pair{PreconditionerOptions{}, 2},
        std::pair{PreconditionerOptions{Preconditioner::kBlockJacobi}, 1},
        std::pair{PreconditionerOptions{Preconditioner::kBlockJacobi, {4, 2}}, 1}}) {
    const CgResult result = SolveCg(context(), matrix, b, {}, preconditioner);
    EXPECT_EQ(result.summary.iterations, iterations);
    EXPECT_THAT(result.x, Pointwise(DoubleNear(1e-12), {1, 2, 3, 4, 5, 6}));
  }
}

TEST_P(CgTest, ReportsTheLimitWithTheTrueResidual) {
  const Matrix matrix = Arrow(300);
  const std::vector<double> b = RandomVector(300);
  const CgResult result = SolveCg(context(), matrix.view(), b, {.max_iterations = 5});
  EXPECT_EQ(result.summary.termination, CgTermination::kIterationLimit);
  EXPECT_EQ(result.summary.iterations, 5);
  const std::vector<double> reached = matrix.Times(result.x);
  double miss = 0;
  double length = 0;
  for (std::size_t i = 0; i < b.size(); ++i) {
    miss += Square(b[i] - reached[i]);
    length += Square(b[i]);
  }
  EXPECT_NEAR(result.summary.relative_residual, std::sqrt(miss / length), 1e-12);
}

TEST_P(CgTest, ReportsBreakdownAndKeepsXFinite) {
  const std::vector offsets{0, 2, 4};
  const std::vector columns{0, 1, 0, 1};
  const double nan = std::numeric_limits<double>::quiet_NaN();
  for (const auto& values : {std::vector<double>{1, 2, 2, 1}, {0, 1, 1, 0}, {1, nan, nan, 1}}) {
    const CgResult result = SolveCg(context(), {offsets, columns, values}, std::vector{1.0, -1.0});
    EXPECT_EQ(result.summary.termination, CgTermination::kBreakdown);
    EXPECT_THAT(result.x, Each(0));
  }
}

TEST_P(CgTest, StartsFromAGuess) {
  const Matrix matrix = Arrow(300);
  const std::vector<double> solution = RandomVector(300);
  CgSolver solver(context(), matrix.view());
  Buffer<double> x = ToDevice(context(), solution);
  const Buffer<double> b = ToDevice(context(), matrix.Times(solution));
  EXPECT_EQ(solver.Solve(b, x, {.start = CgStart::kGiven}).iterations, 0);
  EXPECT_GT(solver.Solve(b, x).iterations, 10);
}

TEST_P(CgTest, GivesTheSameBitsWithAnyThreadCount) {
  const Matrix matrix = Arrow(9000);
  const std::vector<double> b = RandomVector(9000);
  Context single({.device = GetParam(), .threads = 1});
  EXPECT_TRUE(SolveCg(context(), matrix.view(), b).x == SolveCg(single, matrix.view(), b).x);
}

TEST_P(CgTest, TakesEigensMatrices) {
  Eigen::SparseMatrix<double> matrix(2, 2);
  matrix.insert(0, 0) = 4;
  matrix.insert(1, 0) = 1;
  matrix.insert(0, 1) = 1;
  matrix.insert(1, 1) = 3;
  EXPECT_THAT([&] { ViewOf(matrix); }, ThrowsError("makeCompressed"));
  matrix.makeCompressed();
  EXPECT_THAT(SolveCg(context(), matrix, Eigen::Vector2d(1, 2)).x,
              Pointwise(DoubleNear(1e-12), {1.0 / 11, 7.0 / 11}));
}

TEST_P(CgTest, NamesWhatIsMalformed) {
  Matrix matrix = Arrow(3);
  const std::vector<double> b(3);
  EXPECT_THAT([&] { SolveCg(context(), matrix.view(), std::vector<double>(2)); },
              ThrowsError("b has 2 entries"));
  EXPECT_THAT(
      [&] { SolveCg(context(), matrix.view(), b, {}, {Preconditioner::kBlockJacobi, {2}}); },
      ThrowsError("block_sizes add up to 2"));
  matrix.columns[4] = 3;
  EXPECT_THAT([&] { SolveCg(context(), matrix.view(), b); }, ThrowsError("columns[4] is 3"));
  matrix.offsets[1] = 99;
  EXPECT_THAT([&] { SolveCg(context(), matrix.view(), b); }, ThrowsError("row_offsets must rise"));
}

}  // namespace
}  // namespace rayweld
