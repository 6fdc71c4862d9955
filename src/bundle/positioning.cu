#include "bundle/instantiate.cuh"
#include "bundle/ray_residual.h"

namespace rayweld {

RAYWELD_INSTANTIATE_SOLVER(RayResidual);

}  // namespace rayweld
