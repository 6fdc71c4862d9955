// Which photos a rig's cameras took, and when, by their names alone.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rayweld/rig.h"

namespace rayweld {

struct RigPlace {
  int rig;
  int camera;  ///< An index into that rig's cameras.
  int frame;   ///< Frames are numbered over all rigs, in the natural order of their names.
};

/// For each name. Throws if a camera has no photo, or if no two of a rig have one name.
std::vector<std::optional<RigPlace>> PlaceInRigs(std::span<const RigConfiguration> rigs,
                                                 std::span<const std::string> names);

}  // namespace rayweld
