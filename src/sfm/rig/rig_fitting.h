// From images that were placed one by one to frames that move as one. Placing them apart first
// shows what the photos themselves say of the rig, so a wrong one is found out.
#pragma once

#include <vector>

#include "sfm/mapper_context.h"
#include "sfm/rig/hand_eye.h"

namespace rayweld {

/// Sets the scene's mounts, scales it to metres if it can, and refines it. Images that `may_add`
/// are placed by their frames. A rig that does not fit is estimated instead, or else left out.
std::vector<Warning> FitRigs(const MapperContext& mapper, const JoinDoubts& doubts,
                             const std::vector<bool>& may_add, Scene& scene);

/// After the last adjustment: puts each image exactly into its frame, and known baselines back at
/// their lengths.
void RestoreRigScale(Cpu& cpu, Scene& scene);

}  // namespace rayweld
