#include "runtime/cuda/launch.cuh"
#include "synthetic/render_steps.h"

namespace rayweld {

template void Run(Cuda&, const synthetic::SamplePixels&);
template void Run(Cuda&, const synthetic::SampleDepths&);
template void Run(Cuda&, const synthetic::DevelopPixels&);

}  // namespace rayweld
