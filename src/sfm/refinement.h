// Steps that improve a scene whose cameras are roughly placed.
#pragma once

#include <cstdint>
#include <span>

#include "runtime/cpu.h"
#include "sfm/scene.h"

namespace rayweld {

enum class Calibrate : std::uint8_t { kFocalAndDistortion, kEverything };

struct AdjustmentPlan {
  Calibrate calibrate;
  double loss_scale_px;
  int tracks_per_image;  ///< The longest ones are used.
  int max_iterations;
  double cost_tolerance;
};

/// Adjusts the cameras; the points then need triangulating again. `first_guess` holds the cameras
/// as they were before any adjustment, which are the means of weak priors.
void AdjustCameras(Context& context, const Evidence& evidence, std::span<const Camera> first_guess,
                   const AdjustmentPlan& plan, Scene& scene);

/// Judges all matches between placed images again, by the scene's poses and lenses. This recovers
/// what a rough calibration or a failed search had lost, and sheds pairs that fitted a false pose.
PoseGraph VerifyByPoses(Cpu& cpu, const Evidence& evidence, const Scene& scene,
                        double max_error_px);

/// Unplaces the images that too few points support, and returns how many they are.
int DropUnsupported(Scene& scene);

}  // namespace rayweld
