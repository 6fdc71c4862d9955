// From the scenes that the matches give to those that the rigs make of them.
#pragma once

#include <vector>

#include "sfm/disambiguation/disambiguation.h"

namespace rayweld {

struct RigScene {
  CheckedScene checked;
  HostViewGraph graph;  ///< The edges that no other scene has an image of.
  std::vector<Warning> warnings;
};

/// Joins the scenes that share frames, and fits the rigs in each result.
std::vector<RigScene> JoinRigScenes(const MapperContext& mapper, const Capture& capture,
                                    const HostViewGraph& graph, std::vector<CheckedScene> scenes);

}  // namespace rayweld
