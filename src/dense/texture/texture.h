#pragma once

#include "dense/viewpoints.h"
#include "rayweld/mesh.h"

namespace rayweld::dense {

/// TextureMesh, from pictures on the host: kGrey8 or kRgb24, with kGrey8 masks.
TexturedMesh PaintMesh(Context& context, const Mesh& mesh, const Model& model,
                       const PixelSource& pixels);

}  // namespace rayweld::dense
