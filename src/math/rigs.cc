#include "math/rigs.h"

#include <optional>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include "math/rigid.h"
#include "rayweld/rig.h"

namespace rayweld {
namespace {

bool IsIndex(int index, const auto& items) { return index >= 0 && index < std::ssize(items); }

bool AreOnePose(const Rigid3d& a, const Rigid3d& b, double baseline) {
  // Radians, and a share of the lengths. A text file with six digits stays within it.
  constexpr double kTolerance = 1e-5;
  return RotationAngle(a.rotation * Transpose(b.rotation)) <= kTolerance &&
         Norm(a.translation - b.translation) <= kTolerance * (baseline + Norm(a.translation));
}

}  // namespace

bool HasSoundRigs(const Model& model) {
  std::set<int> mounted;
  for (const Rig& rig : model.rigs) {
    if (rig.cameras.empty()) return false;
    for (const RigCamera& camera : rig.cameras) {
      if (!IsIndex(camera.camera, model.cameras) || !mounted.insert(camera.camera).second)
        return false;
    }
  }
  const auto has_rig = [&](const RigFrame& frame) { return IsIndex(frame.rig, model.rigs); };
  if (model.frames.empty() || !std::ranges::all_of(model.frames, has_rig)) return false;

  std::vector<std::optional<Rigid3d>> poses(model.frames.size());
  std::vector<double> baselines(model.frames.size());
  std::set<std::pair<int, int>> taken;
  for (const View& view : model.views) {
    if (!view.frame) {
      if (mounted.contains(view.camera)) return false;
      continue;
    }
    const int frame = *view.frame;
    if (!IsIndex(frame, model.frames) || !taken.emplace(frame, view.camera).second) return false;
    const RigCamera* camera = FindInRig(model.rigs[model.frames[frame].rig], view.camera);
    if (camera == nullptr) return false;
    const Rigid3d camera_from_rig = ToRigid(camera->camera_from_rig);
    const Rigid3d rig_from_world = Inverse(camera_from_rig) * ToRigid(view.camera_from_world);
    baselines[frame] += Norm(camera_from_rig.translation);
    if (!AreOnePose(poses[frame].value_or(rig_from_world), rig_from_world, baselines[frame]))
      return false;
    poses[frame] = rig_from_world;
  }
  return true;
}

std::vector<int> MountedCameras(const Model& model) {
  std::vector<int> cameras;
  for (const Rig& rig : model.rigs) {
    for (const RigCamera& member : rig.cameras | std::views::drop(1))
      cameras.push_back(member.camera);
  }
  return cameras;
}

void ForgetRigs(Model& model) {
  model.rigs.clear();
  model.frames.clear();
  for (View& view : model.views) view.frame.reset();
}

}  // namespace rayweld
