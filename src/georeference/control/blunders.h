// Which control points are wrong, and how accurate the others are. A model of flat ground is often
// bent into a dome (James and Robson, "Mitigating systematic error in topographic models derived
// from UAV and ground-based image networks", 2014), which counts against neither.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "georeference/similarity.h"

namespace rayweld {

/// What is left of the errors of at least three pairs, on a map with z up.
struct ControlNoise {
  Similarity3d similarity;
  double horizontal = 0;  ///< The deviation along x, and along y.
  double vertical = 0;
  double vertical_with_dome = 0;  ///< The RMS error before a dome is taken out.
};

/// `pixel_m` is what a pixel covers on the ground.
std::optional<ControlNoise> MeasureNoise(std::span<const PointPair> pairs, double pixel_m);

struct Blunders {
  std::vector<bool> is_wrong;
  bool is_ambiguous = false;  ///< Another is wrong, but too few are left to tell which.
};

/// Gross errors are found by `robust`, and smaller ones by leaving out one point at a time, as in
/// Baarda's data snooping (1968).
Blunders FindBlunders(std::span<const PointPair> pairs, const MedianFit& robust, double pixel_m);

}  // namespace rayweld
