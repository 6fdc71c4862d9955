// Calibrations and rigs, from the files that their users have; see docs/rigs.md.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "rayweld/mapper.h"

namespace rayweld {

struct ConfiguredCamera {
  /// The starts of its photos' names, such as "left/". The first that any photo has is taken.
  std::vector<std::string> image_prefixes;
  std::optional<Pose> camera_from_rig;
  std::optional<double> baseline_m;  ///< As in Mount.
  std::optional<Lens> lens;
  /// With a width and height of 0 if the file does not state them.
  std::optional<Camera> calibration;
};

/// The first camera is the reference.
struct RigConfiguration {
  std::vector<ConfiguredCamera> cameras;
};

/// Reads COLMAP's rig configuration, which is JSON, or Kalibr's camchain, or one camera from
/// OpenCV's or ROS's YAML as a rig of one that takes every photo. OpenCV does not say which lens
/// its coefficients are for, so `lens` may. Throws kUnreadableInput.
std::vector<RigConfiguration> ReadRigConfigurations(const std::filesystem::path& path,
                                                    std::optional<Lens> lens = std::nullopt);

/// Gives each configured camera one camera of the capture, and makes one frame of the images whose
/// names are equal after the prefixes, but for their extensions. Other images stay as they are, and
/// earlier rigs are forgotten. Throws kInvalidArgument if the images do not fit.
void ApplyRigConfigurations(const std::vector<RigConfiguration>& rigs, Capture& capture);

/// The cameras of all rigs but their references: all that BundleOptions::refined_rig_cameras takes.
std::vector<int> MountedCameras(const Model& model);

/// Leaves each view to itself, where it stands.
void ForgetRigs(Model& model);

}  // namespace rayweld
