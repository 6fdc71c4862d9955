#include "pipeline/finish_keypoints.h"
#include "runtime/launch.cuh"

namespace rayweld {

template void Run(Cuda&, const FinishKeypoints&);

}  // namespace rayweld
