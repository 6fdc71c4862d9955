// View graph calibration: focal lengths from fundamental matrices.
#pragma once

#include <span>
#include <vector>

#include "math/matrix.h"
#include "rayweld/camera.h"
#include "runtime/cpu.h"

namespace rayweld {

struct CalibrationPair {
  int first_camera;
  int second_camera;
  Mat3d fundamental;
  double weight;
};

/// Whether a camera is roughly a pinhole, and has no prior.
bool HasOpenFocalLength(const Camera& camera);

/// Sets the focal length of each such camera. With the right ones, K₂ᵀ F K₁ is an
/// essential matrix and has two equal singular values (Mendonça and Cipolla, "A simple technique
/// for self-calibration", 1999). Where the pairs say nothing, the focal length stays.
void EstimateFocalLengths(Cpu& cpu, std::span<const CalibrationPair> pairs,
                          std::vector<Camera>& cameras);

}  // namespace rayweld
