#include "match/filter.h"
#include "runtime/launch.cuh"

namespace rayweld {

template void Run(Cuda&, const match::TestRatio&);
template void Run(Cuda&, const match::TestMutual&);
template void Run(Cuda&, const match::CollectMatches&);

}  // namespace rayweld
