#pragma once

#include <span>

#include "sfm/scene.h"
#include "sfm/stage_clock.h"

namespace rayweld {

/// Places the images of a connected pose graph all at once: rotations, then positions, then rounds
/// of triangulation and bundle adjustment. The result may have no placed image.
Scene MapGlobally(Context& context, const Evidence& evidence, const Capture& capture,
                  std::span<const Camera> first_guess, PoseGraph graph, StageClock& clock);

}  // namespace rayweld
