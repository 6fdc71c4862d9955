#include "ingest/panoramas/atlas.h"
#include "runtime/cuda/launch.cuh"

namespace rayweld {

template void Run(Cuda&, const ChartAtlas&);
template void Run(Cuda&, const FillAtlas&);
template void Run(Cuda&, const MaskAtlas&);
template void Run(Cuda&, const LeaveAtlas&);

}  // namespace rayweld
