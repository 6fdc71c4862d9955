#include "bundle/camera_problem.h"
#include "bundle/instantiate.cuh"
#include "bundle/rescue_step.h"

namespace rayweld {

RAYWELD_INSTANTIATE_SOLVER(DoubleGeneral);
template void Run(Cuda&, const SumSegments<RescuePoints<DoubleGeneral>>&);

}  // namespace rayweld
