#include "bundle/instantiate.cuh"
#include "bundle/reprojection.h"

namespace rayweld {

RAYWELD_INSTANTIATE_SOLVER(Reprojection<float, kK2 + 1>);
RAYWELD_INSTANTIATE_SOLVER(Reprojection<float, kCy + 1>);
RAYWELD_INSTANTIATE_SOLVER(Reprojection<float, kIntrinsicSlots>);

}  // namespace rayweld
