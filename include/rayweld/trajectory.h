// Trajectories as the TUM RGB-D benchmark has them, which evo reads.
#pragma once

#include <filesystem>
#include <span>

#include "rayweld/model.h"

namespace rayweld {

/// Writes a line `time x y z qx qy qz qw` of world from camera for each view, by rising time. The
/// views of a frame give one line, for the rig's reference camera. `times_s` has one for each view.
void WriteTrajectory(const std::filesystem::path& path, const Model& model,
                     std::span<const double> times_s);

}  // namespace rayweld
