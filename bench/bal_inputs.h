// The BAL problems that the bundle and conjugate-gradient cases run on.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness.h"
#include "rayweld/bal.h"
#include "rayweld/cg.h"

namespace rayweld::bench {

struct BalInput {
  std::string name;
  std::function<std::filesystem::path()> path;  ///< Skips the case if there is no such file.
  /// A little above the best known cost. Without one, a case times the whole run.
  std::optional<double> cost_bound;
};

/// The real problems, those that bench/generate_bal.sh writes, and any other file in the folder
/// $RAYWELD_BAL (by default build/bench/bal), under its name up to the first dot.
std::vector<BalInput> BalInputs();

/// (JᵀJ + I) x = -Jᵀr as a plain matrix, by automatic differentiation that shares no code with the
/// library.
struct NormalMatrix {
  std::vector<int> row_offsets;
  std::vector<int> columns;
  std::vector<double> values;
  std::vector<double> right_side;

  SparseMatrixView view() const { return {row_offsets, columns, values}; }
  /// Sets the counters that describe the system and how well x solves it.
  void Judge(const std::vector<double>& x, int iterations, Run& run) const;
};

/// Keeps the last one, as several cases need it. Skips a problem that is too large.
const NormalMatrix& NormalMatrixOf(Context& context, const BalInput& input);

/// The system for the cameras alone, with the points eliminated exactly.
NormalMatrix EliminatePoints(const NormalMatrix& matrix, int camera_rows);

/// BAL's camera model, for any kind of number.
template <class T>
void BalResidual(const T* camera, const T* point, const std::array<double, 2>& pixel, T* residual) {
  using std::cos, std::sin, std::sqrt;
  const T squared = camera[0] * camera[0] + camera[1] * camera[1] + camera[2] * camera[2];
  T cosine(1.0);
  T sinc(1.0);
  T bulge(0.5);
  if (squared > 1e-16) {
    const T angle = sqrt(squared);
    cosine = cos(angle);
    sinc = sin(angle) / angle;
    bulge = (1.0 - cosine) / squared;
  }
  const T along = (camera[0] * point[0] + camera[1] * point[1] + camera[2] * point[2]) * bulge;
  std::array<T, 3> local;
  for (int i = 0; i < 3; ++i) {
    const int j = (i + 1) % 3;
    const int k = (i + 2) % 3;
    local[i] = point[i] * cosine + (camera[j] * point[k] - camera[k] * point[j]) * sinc +
               camera[i] * along + camera[3 + i];
  }
  const T x = -local[0] / local[2];
  const T y = -local[1] / local[2];
  const T r2 = x * x + y * y;
  const T scale = camera[6] * (1.0 + r2 * (camera[7] + r2 * camera[8]));
  residual[0] = scale * x - pixel[0];
  residual[1] = scale * y - pixel[1];
}

inline std::array<double, 9> Parameters(const BalCamera& camera) {
  return std::bit_cast<std::array<double, 9>>(camera);
}

/// Moves one observation in fifty by up to 100 pixels, the same ones every time.
BalProblem WithOutliers(BalProblem problem);

}  // namespace rayweld::bench
