#pragma once

#include "dense/mesh/distance_field.h"
#include "rayweld/mesh.h"

namespace rayweld::dense {

/// Where the field is zero. It is dual contouring of an octree (Ju, Losasso, Schaefer and Warren,
/// 2002), which leaves no cracks between levels, with the vertices of Gibson's surface nets (1998).
Mesh Contour(Cpu& cpu, const DistanceField& field);

}  // namespace rayweld::dense
