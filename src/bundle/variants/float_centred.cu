#include "bundle/camera_problem.h"
#include "bundle/instantiate.cuh"
#include "bundle/rescue_step.h"

namespace rayweld {

RAYWELD_INSTANTIATE_SOLVER(FloatCentred);
template void Run(Cuda&, const SumSegments<RescuePoints<FloatCentred>>&);

}  // namespace rayweld
