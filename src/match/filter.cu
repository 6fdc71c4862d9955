#include "match/filter.h"
#include "runtime/chain.cuh"

namespace rayweld::match {

void Run(Cuda& cuda, const TestRatio& step) { RunChained(cuda, step); }
void Run(Cuda& cuda, const TestMutual& step) { RunChained(cuda, step); }
void Run(Cuda& cuda, const CollectMatches& step) { RunChained(cuda, step); }

}  // namespace rayweld::match
