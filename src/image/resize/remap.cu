#include "image/resize/remap.h"
#include "runtime/cuda/launch.cuh"

namespace rayweld {

template void Run(Cuda&, const RemoveDistortion<1>&);
template void Run(Cuda&, const RemoveDistortion<3>&);
template void Run(Cuda&, const CutFromPanorama<1>&);
template void Run(Cuda&, const CutFromPanorama<3>&);

}  // namespace rayweld
