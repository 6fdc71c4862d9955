#include "bundle/schur_steps.h"
#include "bundle/view_pairs.h"
#include "bundle/visibility.h"
#include "runtime/launch.cuh"

namespace rayweld {

template void Run(Cuda&, const KeyByView&);
template void Run(Cuda&, const FindKeyOffsets<int>&);
template void Run(Cuda&, const FindKeyOffsets<std::uint32_t>&);
template void Run(Cuda&, const CountTerms&);
template void Run(Cuda&, const ListTerms&);
template void Run(Cuda&, const MarkChunks&);
template void Run(Cuda&, const ListChunks&);
template void Run(Cuda&, const GatherUnknowns&);
template void Run(Cuda&, const FinishSystem&);

}  // namespace rayweld
