#pragma once

#include "runtime/cpu.h"
#include "sfm/scene.h"

namespace rayweld {

struct TriangulationLimits {
  double max_error_px;
  double min_angle;  ///< In radians, between some two rays of a point.
};

/// Replaces the scene's points by one for each track that has two or more observations within the
/// limits, and keeps only those observations.
void Triangulate(Cpu& cpu, const Evidence& evidence, const Tracks& tracks,
                 const TriangulationLimits& limits, Scene& scene);

}  // namespace rayweld
