// How the cameras moved from photo to photo, which hints at how they moved within each.
#pragma once

#include <optional>
#include <vector>

#include "sfm/scene.h"

namespace rayweld {

struct PathVelocities {
  std::vector<std::optional<Velocity>> of_image;
  /// By camera: whether its images have distinct times. Otherwise they are taken in the order of
  /// their names, a second apart.
  std::vector<bool> is_timed;
};

/// By central differences along each camera's path.
PathVelocities DifferentiatePaths(const Scene& scene);

}  // namespace rayweld
