#include "bundle/normal_steps.h"
#include "runtime/repeat.cuh"
#include "runtime/segments.cuh"

namespace rayweld {

template void Run(Cuda&, const Repeat<UpdateCg<>, ShareProduct, SumSegments<GatherShares>>&);

}  // namespace rayweld
