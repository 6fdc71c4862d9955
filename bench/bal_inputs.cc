#include "bal_inputs.h"

#include <Eigen/Dense>
#include <algorithm>
#include <cstdlib>
#include <map>
#include <random>
#include <unsupported/Eigen/AutoDiff>

namespace rayweld::bench {
namespace {

namespace fs = std::filesystem;
using Jacobian = Eigen::Matrix<double, 2, 12>;

fs::path ExtraFolder() {
  const char* folder = std::getenv("RAYWELD_BAL");
  return folder != nullptr ? folder : "build/bench/bal";
}

Jacobian Differentiate(const BalProblem& problem, const BundleObservation& seen,
                       Eigen::Vector2d& value) {
  using Dual = Eigen::AutoDiffScalar<Eigen::Matrix<double, 12, 1>>;
  const std::array<double, 9> camera = Parameters(problem.cameras[seen.view]);
  std::array<Dual, 12> x;
  for (int i = 0; i < 12; ++i) {
    x[i] = Dual(i < 9 ? camera[i] : problem.points[seen.point][i - 9], 12, i);
  }
  std::array<Dual, 2> residual;
  BalResidual(x.data(), &x[9], seen.pixel, residual.data());
  value = {residual[0].value(), residual[1].value()};
  return (Eigen::Matrix<double, 12, 2>() << residual[0].derivatives(), residual[1].derivatives())
      .finished()
      .transpose();
}

/// Each row starts with its own camera's or point's block, and has one for each observation.
NormalMatrix BuildNormalMatrix(const BalProblem& problem) {
  const auto camera_rows = static_cast<int>(9 * problem.cameras.size());
  const int rows = camera_rows + static_cast<int>(3 * problem.points.size());
  const auto unknown = [&](const BundleObservation& seen, int k) {
    return k < 9 ? 9 * seen.view + k : camera_rows + 3 * seen.point + k - 9;
  };
  const auto own_size = [&](int row) { return row < camera_rows ? 9 : 3; };
  std::vector<int> lengths(rows);
  for (const BundleObservation& seen : problem.observations) {
    for (int k = 0; k < 12; ++k) lengths[unknown(seen, k)] += k < 9 ? 3 : 9;
  }
  NormalMatrix a{.row_offsets = {0}, .right_side = std::vector<double>(rows)};
  for (int row = 0; row < rows; ++row) {
    a.row_offsets.push_back(a.row_offsets.back() + own_size(row) + lengths[row]);
  }
  a.columns.resize(a.row_offsets.back());
  a.values.resize(a.row_offsets.back());
  std::vector<int> next(a.row_offsets);
  for (int row = 0; row < rows; ++row) {
    for (int k = 0; k < own_size(row); ++k, ++next[row]) {
      a.columns[next[row]] = row - row % own_size(row) + k;
      a.values[next[row]] = a.columns[next[row]] == row ? 1 : 0;
    }
  }
  for (const BundleObservation& seen : problem.observations) {
    Eigen::Vector2d value;
    const Jacobian j = Differentiate(problem, seen, value);
    for (int i = 0; i < 12; ++i) {
      const int row = unknown(seen, i);
      a.right_side[row] -= j.col(i).dot(value);
      for (int k = 0; k < 12; ++k) {
        const int entry = (i < 9) == (k < 9) ? a.row_offsets[row] + k % 9 : next[row]++;
        a.columns[entry] = unknown(seen, k);
        a.values[entry] += j.col(i).dot(j.col(k));
      }
    }
  }
  return a;
}

}  // namespace

std::vector<BalInput> BalInputs() {
  const auto real = [](const char* file) {
    return [file] { return DataPath(fs::path("bal") / file); };
  };
  std::vector<BalInput> inputs{{"ladybug-49", real("problem-49-7776-pre.txt.bz2"), 13357.6},
                               {"trafalgar-21", real("problem-21-11315-pre.txt.bz2"), 30409},
                               {"dubrovnik-16", real("problem-16-22106-pre.txt.bz2"), 18051.9}};
  const std::map<std::string, double> bounds{{"generated-ladybug-646", 53282},
                                             {"generated-dubrovnik-356", 228851},
                                             {"generated-venice-1778", 880145},
                                             {"generated-final-13682", 5671686}};
  std::error_code absent;
  std::vector<fs::path> files(fs::directory_iterator(ExtraFolder(), absent), {});
  std::ranges::sort(files);
  for (const fs::path& file : files) {
    std::string name = file.filename().string();
    name = name.substr(0, name.find('.'));
    inputs.push_back({name, [file] { return file; }});
    if (bounds.contains(name)) inputs.back().cost_bound = bounds.at(name);
  }
  return inputs;
}

void NormalMatrix::Judge(const std::vector<double>& x, int iterations, Run& run) const {
  double miss = 0;
  double length = 0;
  for (std::size_t row = 0; row < right_side.size(); ++row) {
    double residual = right_side[row];
    for (int i = row_offsets[row]; i < row_offsets[row + 1]; ++i)
      residual -= values[i] * x[columns[i]];
    miss += residual * residual;
    length += right_side[row] * right_side[row];
  }
  run.counters = {{"unknowns", static_cast<double>(right_side.size())},
                  {"non_zeros", static_cast<double>(values.size())},
                  {"iterations", iterations},
                  {"relative_residual", std::sqrt(miss / length)}};
}

const NormalMatrix& NormalMatrixOf(Context& context, const BalInput& input) {
  static std::pair<std::string, NormalMatrix> kept;
  if (kept.first != input.name) {
    const BalProblem problem = ReadBal(context, input.path());
    if (problem.observations.size() > 3'000'000) throw Skip("the matrix would exceed 2 GB");
    kept = {input.name, BuildNormalMatrix(problem)};
  }
  return kept.second;
}

NormalMatrix EliminatePoints(const NormalMatrix& matrix, int camera_rows) {
  if (camera_rows > 10'000) throw Skip("the dense Schur complement would be too large");
  Eigen::MatrixXd schur = Eigen::MatrixXd::Zero(camera_rows, camera_rows);
  Eigen::VectorXd side = Eigen::Map<const Eigen::VectorXd>(matrix.right_side.data(), camera_rows);
  for (int row = 0; row < camera_rows; ++row) {
    for (int i = matrix.row_offsets[row]; i < matrix.row_offsets[row] + 9; ++i) {
      schur(row, matrix.columns[i]) = matrix.values[i];
    }
  }
  for (std::size_t row = camera_rows; row < matrix.right_side.size(); row += 3) {
    const int first = matrix.row_offsets[row];
    const int length = matrix.row_offsets[row + 1] - first;
    const Eigen::Map<const Eigen::Matrix<double, Eigen::Dynamic, 3>> rows(&matrix.values[first],
                                                                          length, 3);
    const Eigen::Matrix3d inverse = Eigen::Matrix3d(rows.topRows<3>()).inverse();
    for (int i = 3; i < length; i += 9) {
      const Eigen::Matrix<double, 9, 3> left = rows.middleRows<9>(i) * inverse;
      side.segment<9>(matrix.columns[first + i]) -= left * Eigen::Vector3d(&matrix.right_side[row]);
      for (int k = 3; k < length; k += 9) {
        schur.block<9, 9>(matrix.columns[first + i], matrix.columns[first + k]) -=
            left.lazyProduct(rows.middleRows<9>(k).transpose());
      }
    }
  }
  NormalMatrix reduced{.row_offsets = {0}, .right_side = {side.begin(), side.end()}};
  for (int row = 0; row < camera_rows; ++row) {
    for (int column = 0; column < camera_rows; ++column) {
      if (schur(column, row) == 0) continue;
      reduced.columns.push_back(column);
      reduced.values.push_back(schur(column, row));
    }
    reduced.row_offsets.push_back(static_cast<int>(reduced.columns.size()));
  }
  return reduced;
}

BalProblem WithOutliers(BalProblem problem) {
  std::mt19937 random(problem.observations.size());
  for (BundleObservation& seen : problem.observations) {
    if (random() % 50 != 0) continue;
    for (double& coordinate : seen.pixel) coordinate += static_cast<double>(random() % 201) - 100;
  }
  return problem;
}

}  // namespace rayweld::bench
