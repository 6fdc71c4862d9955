#include "pipeline/finish_keypoints.h"
#include "pipeline/sharpness.h"
#include "runtime/launch.cuh"

namespace rayweld {

template void Run(Cuda&, const FinishKeypoints&);
template void Run(Cuda&, const SumDetail&);

}  // namespace rayweld
