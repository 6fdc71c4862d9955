#include "dense/depth/filter_steps.h"
#include "dense/depth/level_steps.h"
#include "dense/depth/object_hull.h"
#include "dense/fusion_steps.h"
#include "runtime/cuda/launch.cuh"

namespace rayweld {

template void Run(Cuda&, const dense::ClipToHull&);
template void Run(Cuda&, const dense::PackPixels&);
template void Run(Cuda&, const dense::EnlargePlanes&);
template void Run(Cuda&, const dense::SmoothPlanes&);
template void Run(Cuda&, const dense::CheckPlanes&);
template void Run(Cuda&, const dense::DropSpeckles&);
template void Run(Cuda&, const dense::FinishMaps&);
template void Run(Cuda&, const dense::FusePixels&);
template void Run(Cuda&, const dense::GatherPoints&);

}  // namespace rayweld
