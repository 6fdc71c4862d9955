// The frames of a scene: images that one rig took at one moment.
#pragma once

#include <vector>

#include "sfm/scene.h"

namespace rayweld {

/// Throws unless the capture's rigs and frames are as its comments say.
void ValidateRigs(const Capture& capture);

/// For each frame, its images, placed or not.
std::vector<std::vector<int>> ImagesOfFrames(const Capture& capture);

/// For each frame, its placed images that move with it. Empty before the rigs are fitted.
std::vector<std::vector<int>> MountedImages(const Scene& scene);

/// The rigs of the scene's mounts, in the order of the capture's. Some may be empty.
std::vector<Rig> MountedRigs(const Scene& scene);

/// Gives the mounted images of each frame the pose that follows from the one with most points, also
/// those that are not placed and `may_add`.
void PlaceFrames(Cpu& cpu, const std::vector<bool>& may_add, Scene& scene);

}  // namespace rayweld
