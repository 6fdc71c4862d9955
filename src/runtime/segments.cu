#include "runtime/launch.cuh"
#include "runtime/segments.h"

namespace rayweld {

template void Run(Cuda&, const FindGroups&);
template void Run(Cuda&, const FindOffsets&);

}  // namespace rayweld
