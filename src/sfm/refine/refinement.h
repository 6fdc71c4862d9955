// Steps that improve a scene whose cameras are roughly placed.
#pragma once

#include <cstdint>
#include <span>

#include "rayweld/bundle.h"
#include "sfm/mapper_context.h"
#include "sfm/scene.h"
#include "sfm/thresholds.h"

namespace rayweld {

enum class Calibrate : std::uint8_t { kNothing, kFocal, kFocalAndDistortion, kEverything };

struct AdjustmentPlan {
  Calibrate calibrate;
  AdjustmentLimits limits;
  std::span<const int> held_principal_points;  ///< Cameras that kEverything does not apply to.
  double prior_factor = 1;                     ///< For the deviations of the priors.
  /// Whether WeighObservations applies. It discounts the edges of the images, which show the
  /// distortion best. So where the principal point is held, and may be wrong, that is held too.
  bool is_weighted = false;
};

/// Adjusts the cameras, or only the `movable` images, in rising order, if there are any. The points
/// that it did not use then need triangulating again.
BundleSummary AdjustCameras(const MapperContext& mapper, const AdjustmentPlan& plan, Scene& scene,
                            std::span<const int> movable = {});

/// Judges all matches between placed images again, by the scene's poses and lenses. This recovers
/// what a rough calibration or a failed search had lost, and sheds pairs that fitted a false pose.
HostViewGraph VerifyByPoses(const MapperContext& mapper, const Scene& scene, double max_error_px);

}  // namespace rayweld
