#include "image/remap.h"
#include "runtime/launch.cuh"

namespace rayweld {

template void Run(Cuda&, const RemoveDistortion<1>&);
template void Run(Cuda&, const RemoveDistortion<3>&);

}  // namespace rayweld
