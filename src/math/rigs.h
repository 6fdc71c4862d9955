// Look-ups in rigs, on the host.
#pragma once

#include <algorithm>

#include "rayweld/model.h"

namespace rayweld {

/// Null if the camera is not in the rig.
template <class MaybeConstRig>
auto* FindInRig(MaybeConstRig& rig, int camera) {
  const auto found = std::ranges::find(rig.cameras, camera, &RigCamera::camera);
  return found == rig.cameras.end() ? nullptr : &*found;
}

/// Whether the model has frames, all its indices of them are right, and the views of each frame
/// stand as their rig says.
bool HasSoundRigs(const Model& model);

/// camera_from_rig of a view that has a frame, in a model with sound rigs.
inline const Pose& MountOf(const Model& model, const View& view) {
  return FindInRig(model.rigs[model.frames[view.frame.value()].rig], view.camera)->camera_from_rig;
}

}  // namespace rayweld
