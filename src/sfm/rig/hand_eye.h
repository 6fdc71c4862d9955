// Cameras that never see the same points give separate scenes, which their frames tie together.
// That is hand-eye calibration with an unknown scale: first the rotation, from the axes about which
// the two cameras turned (Park and Martin, "Robot sensor calibration: solving AX = XB on the
// Euclidean group", 1994), then the scale and the lever by linear least squares (Esquivel, Woelk
// and Koch, "Calibration of a multi-camera rig from non-overlapping views", 2007).
#pragma once

#include <optional>
#include <vector>

#include "sfm/scene.h"

namespace rayweld {

/// What the motion left open.
struct JoinDoubts {
  double scale_deviation =
      0;  ///< As a share, where a given baseline got its length from the motion.
  std::vector<int> loose_cameras;  ///< Those whose lever is not determined.
};

/// Adds the images and points of `other` to the scene, if their frames agree on how. Both have the
/// same cameras.
bool JoinByFrames(const Scene& other, Scene& scene, JoinDoubts& doubts);

}  // namespace rayweld
