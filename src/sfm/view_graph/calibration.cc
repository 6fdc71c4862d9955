#include "sfm/view_graph/calibration.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "math/lens_kinds.h"
#include "runtime/host/loops.h"
#include "sfm/thresholds.h"

namespace rayweld {
namespace {

double LongerSide(const Camera& camera) { return std::max(camera.width, camera.height); }

void SetRelativeFocal(Camera& camera, double relative) {
  std::fill_n(camera.parameters.begin(), Describe(camera.lens).focal_count,
              relative * LongerSide(camera));
}

Mat3d CalibrationMatrix(const Camera& camera) {
  const Intrinsics<double> k = ToIntrinsics(camera);
  return {k.fx, 0, k.cx, 0, k.fy, k.cy, 0, 0, 1};
}

/// A robust loss of (σ₁² - σ₂²) / (σ₁² + σ₂²), which follows from the norms of E and E Eᵀ.
double Imbalance(const CalibrationPair& pair, const std::vector<Camera>& cameras) {
  const Mat3d e = Transpose(CalibrationMatrix(cameras[pair.second_camera])) * pair.fundamental *
                  CalibrationMatrix(cameras[pair.first_camera]);
  const double squared = 2 * SquaredNorm(e * Transpose(e)) / Square(SquaredNorm(e)) - 1;
  return std::log1p(std::max(squared, 0.0) / Square(kSingularValueNoise));
}

/// Gives the `free` cameras the one relative focal length that suits the pairs best.
void Search(Cpu& cpu, std::span<const CalibrationPair> pairs, std::span<const int> free,
            std::vector<Camera>& cameras) {
  double total_weight = 0;
  for (const CalibrationPair& pair : pairs) total_weight += pair.weight;
  if (total_weight <= 0) return;

  double low = std::log(kShortestRelativeFocal);
  double high = std::log(kLongestRelativeFocal);
  double best = 0;
  for (int pass = 0; pass < 2; ++pass) {
    const double step = (high - low) / kFocalSamples;
    double best_cost = std::numeric_limits<double>::infinity();
    for (int sample = 0; sample <= kFocalSamples; ++sample) {
      const double logarithm = low + sample * step;
      for (const int camera : free) SetRelativeFocal(cameras[camera], std::exp(logarithm));
      double cost =
          kUsualFocalPull * total_weight * Square(logarithm - std::log(kUsualRelativeFocal));
      const auto term = [&](int i) { return pairs[i].weight * Imbalance(pairs[i], cameras); };
      for (const double value : Tabulate(cpu, static_cast<int>(pairs.size()), term, 512)) {
        cost += value;
      }
      if (cost < best_cost) {
        best_cost = cost;
        best = logarithm;
      }
    }
    low = best - step;
    high = best + step;
  }
  for (const int camera : free) SetRelativeFocal(cameras[camera], std::exp(best));
}

}  // namespace

bool HasOpenFocalLength(const Camera& camera) {
  return !camera.has_focal_prior && !IsWide(camera.lens);
}

void EstimateFocalLengths(Cpu& cpu, std::span<const CalibrationPair> pairs,
                          std::vector<Camera>& cameras) {
  std::vector<std::vector<CalibrationPair>> pairs_of(cameras.size());
  std::vector<CalibrationPair> open_pairs;
  for (const CalibrationPair& pair : pairs) {
    if (cameras[pair.first_camera].has_focal_prior && cameras[pair.second_camera].has_focal_prior) {
      continue;
    }
    open_pairs.push_back(pair);
    pairs_of[pair.first_camera].push_back(pair);
    if (pair.second_camera != pair.first_camera) pairs_of[pair.second_camera].push_back(pair);
  }
  std::vector<int> free;
  for (int camera = 0; camera < std::ssize(cameras); ++camera) {
    if (HasOpenFocalLength(cameras[camera])) free.push_back(camera);
  }

  // All together first, since one at a time they would hold each other at the start.
  Search(cpu, open_pairs, free, cameras);
  for (int sweep = 0; sweep < kCalibrationSweeps && free.size() > 1; ++sweep) {
    for (const int& camera : free) Search(cpu, pairs_of[camera], {&camera, 1}, cameras);
  }
}

}  // namespace rayweld
