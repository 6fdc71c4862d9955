#include "sfm/rig/frames.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "base/require.h"

namespace rayweld {

void ValidateRigs(const Capture& capture) {
  std::map<int, int> rig_of;
  for (int rig = 0; rig < std::ssize(capture.rigs); ++rig) {
    Require(!capture.rigs[rig].cameras.empty(), "rig {} has no cameras; leave it out", rig);
    for (const auto& [camera, pose, baseline_m] : capture.rigs[rig].cameras) {
      Require(
          camera >= 0 && camera < std::ssize(capture.cameras) && rig_of.emplace(camera, rig).second,
          "rig {} names camera {}, which is missing or mounted twice; count from 0", rig, camera);
      const Rigid3d given = ToRigid(pose.value_or(Pose()));
      Require(
          std::isfinite(Norm(given.rotation) + Norm(given.translation) + baseline_m.value_or(0)) &&
              baseline_m.value_or(0) >= 0,
          "the pose of camera {} in its rig is not one; pass finite numbers", camera);
    }
  }
  for (const RigFrame& frame : capture.frames) {
    Require(frame.rig >= 0 && frame.rig < std::ssize(capture.rigs),
            "a frame names rig {}, but capture has {}; count from 0", frame.rig,
            capture.rigs.size());
  }
  std::set<std::pair<int, int>> taken;
  for (const MapperImage& image : capture.images) {
    const auto rig = rig_of.find(image.camera);
    if (!image.frame && rig == rig_of.end()) continue;
    const int frame = image.frame.value_or(-1);
    Require(frame >= 0 && frame < std::ssize(capture.frames) && rig != rig_of.end() &&
                capture.frames[frame].rig == rig->second &&
                taken.emplace(frame, image.camera).second,
            "{} has no frame of its camera's rig, or shares one with another image of that camera; "
            "give it its own",
            image.name);
  }
}

std::vector<std::vector<int>> ImagesOfFrames(const Capture& capture) {
  std::vector<std::vector<int>> frames(capture.frames.size());
  for (int image = 0; image < std::ssize(capture.images); ++image) {
    if (const auto& frame = capture.images[image].frame) frames[*frame].push_back(image);
  }
  return frames;
}

std::vector<std::vector<int>> MountedImages(const Scene& scene) {
  if (scene.mounts.empty()) return {};
  std::vector<std::vector<int>> frames = ImagesOfFrames(scene.capture);
  for (std::vector<int>& images : frames) {
    std::erase_if(images, [&](int image) { return !scene.poses[image] || !scene.FrameOf(image); });
  }
  return frames;
}

std::vector<Rig> MountedRigs(const Scene& scene) {
  std::vector<Rig> rigs;
  for (const CaptureRig& given : scene.capture.rigs) {
    Rig& rig = rigs.emplace_back(Rig{.id = static_cast<std::uint32_t>(rigs.size() + 1)});
    for (const Mount& mount : given.cameras) {
      const auto found = scene.mounts.find(mount.camera);
      if (found != scene.mounts.end()) rig.cameras.push_back({found->first, found->second});
    }
  }
  return rigs;
}

void PlaceFrames(Cpu& cpu, const std::vector<bool>& may_add, Scene& scene) {
  const TracksByImage points_of(cpu, scene.tracks, scene.images());
  const auto mount_of = [&](int image) { return ToRigid(scene.mounts.at(scene.CameraOf(image))); };
  const std::vector<std::vector<int>> all = ImagesOfFrames(scene.capture);
  for (std::size_t frame = 0; const std::vector<int>& placed : MountedImages(scene)) {
    const std::vector<int>& images = all[frame++];
    if (placed.empty()) continue;
    const int best =
        std::ranges::max(placed, {}, [&](int image) { return points_of[image].size(); });
    const Rigid3d rig_from_world = Inverse(mount_of(best)) * scene.poses[best].value();
    for (const int image : images) {
      if (scene.FrameOf(image) && (scene.poses[image] || may_add[image]))
        scene.poses[image] = mount_of(image) * rig_from_world;
    }
  }
}

}  // namespace rayweld
