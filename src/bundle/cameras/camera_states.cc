#include "bundle/cameras/camera_states.h"

#include "bundle/cameras/camera_unknowns.h"
#include "bundle/cameras/pose_unknowns.h"

namespace rayweld {
namespace {

/// How much faster than its rig's origin a camera moves, because the rig turns.
Vec3d Swing(const FullCameraState& state) {
  return Cross(state.shutter.angular, state.centre - state.origin);
}

Pose PoseAt(const Mat3d& rotation, const Vec3d& centre) {
  return ToPose({.rotation = rotation, .translation = -(rotation * centre)});
}

}  // namespace

std::vector<FullCameraState> CameraStates(const ProblemView& problem,
                                          const BundleOptions& options) {
  const std::vector<int> leaders = FindLeaders(problem);
  std::vector<FullCameraState> states(problem.views.size());
  for (int index = 0; index < std::ssize(states); ++index) {
    const BundleView& view = problem.views[index];
    const Camera& camera = problem.cameras[view.camera];
    FullCameraState& state = states[index];
    const Rigid3d camera_from_world = ToRigid(view.camera_from_world);
    state.rig_from_world = state.camera_from_world = camera_from_world.rotation;
    state.origin = state.centre = Centre(camera_from_world);
    state.camera_from_rig = Identity<double, 3>();
    state.intrinsics = ToIntrinsics(camera);
    state.one_focal_length = !HasTwoFocalLengths(camera.lens);
    state.steps_straight = !problem.frames.empty() || !options.position_priors.empty() ||
                           !options.velocity_priors.empty();
    state.shutter = ToShutter(camera, problem.views[leaders[index]].velocity);

    const RigCamera* mount = problem.MountOf(index);
    if (mount == nullptr) continue;
    const Rigid3d camera_from_rig = ToRigid(mount->camera_from_rig);
    state.camera_from_rig = camera_from_rig.rotation;
    state.lever = Centre(camera_from_rig);
    if (leaders[index] == index) {
      const Rigid3d rig_from_world = Inverse(camera_from_rig) * camera_from_world;
      state.rig_from_world = rig_from_world.rotation;
      state.origin = Centre(rig_from_world);
      state.shutter.linear -= Swing(state);
    } else {
      const FullCameraState& leader = states[leaders[index]];
      state.rig_from_world = leader.rig_from_world;
      state.origin = leader.origin;
      state.shutter.linear = leader.shutter.linear;
    }
    state.Place();
  }
  return states;
}

void StoreCameraStates(std::span<const FullCameraState> states, const Unknowns& unknowns,
                       const ProblemView& problem) {
  for (std::size_t index = 0; index < states.size(); ++index) {
    const FullCameraState& state = states[index];
    BundleView& view = problem.views[index];
    const auto slots =
        std::span(unknowns.of_slot).subspan(index * unknowns.view_size, unknowns.view_size);
    const auto has_unknown = [&](int slot) {
      return slot < unknowns.view_size && slots[slot] != kFixedSlot;
    };
    if (has_unknown(0) || has_unknown(kMountSlot)) {
      view.camera_from_world = PoseAt(state.camera_from_world, state.centre);
    }
    if (has_unknown(kMountSlot)) {
      problem.MountOf(index)->camera_from_rig = PoseAt(state.camera_from_rig, state.lever);
    }
    if (has_unknown(kVelocitySlot)) {
      view.velocity = {state.shutter.angular.entries,
                       (state.shutter.linear + Swing(state)).entries};
    }
    StoreIntrinsics(state.intrinsics, slots.subspan(kPoseSize), problem.cameras[view.camera]);
  }
}

}  // namespace rayweld
