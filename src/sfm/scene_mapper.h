#pragma once

#include "sfm/job.h"
#include "sfm/scene.h"

namespace rayweld {

/// Maps a connected pose graph: all at once, and incrementally where that result fails its checks.
/// `start` has the cameras, and no image placed. Nor may the result.
Scene MapScene(const Job& job, const Scene& start, const PoseGraph& graph);

}  // namespace rayweld
