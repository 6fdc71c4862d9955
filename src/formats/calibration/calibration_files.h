// The parsers behind ReadRigConfigurations. They throw without the file's name.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rayweld/rig.h"

namespace rayweld {

std::vector<RigConfiguration> ParseColmapRigs(const std::string& text);

/// OpenCV's, ROS's or Kalibr's.
RigConfiguration ParseYamlCalibration(const std::string& yaml, std::optional<Lens> lens);

/// Checks the count of the parameters, and that they are finite. `owner` is a name for the message.
Camera CalibratedCamera(Lens lens, std::span<const double> parameters, std::string_view owner);

/// Refuses a translation that no rig can have, in metres or in millimetres.
void CheckLever(const Pose& camera_from_rig, std::string_view owner);

}  // namespace rayweld
