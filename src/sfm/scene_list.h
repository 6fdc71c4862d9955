// Splits the images into scenes, and maps, checks and exports each.
#pragma once

#include "sfm/mapper_context.h"

namespace rayweld {

/// Adds the models and their warnings, in the order in which they are mapped. `calibrated` is the
/// capture with the lenses that gave the graph.
void MapEachScene(const MapperContext& mapper, const Capture& capture, const Capture& calibrated,
                  const HostViewGraph& graph, Mapping& mapping);

}  // namespace rayweld
