#include "bundle/cameras/camera_problem.h"
#include "bundle/solver/instantiate.cuh"
#include "bundle/solver/rescue_step.h"

namespace rayweld {

RAYWELD_INSTANTIATE_SOLVER(FloatFull);
template void Run(Cuda&, const SumSegments<RescuePoints<FloatFull>>&);

}  // namespace rayweld
