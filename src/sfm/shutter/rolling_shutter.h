// Fits a velocity to each frame; docs/rolling-shutter.md has the method.
#pragma once

#include "sfm/mapper_context.h"
#include "sfm/scene.h"

namespace rayweld {

/// For a finished scene. It stays as it is unless the velocities explain its matches clearly
/// better.
void FitRollingShutter(const MapperContext& mapper, Scene& scene);

}  // namespace rayweld
