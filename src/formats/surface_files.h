#pragma once

#include "rayweld/mesh.h"

namespace rayweld {

/// Throws unless each vertex is finite and has a colour, and each triangle names three of them.
void RequireSound(const Mesh& mesh);

}  // namespace rayweld
