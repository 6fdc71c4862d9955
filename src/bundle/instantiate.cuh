#pragma once

#include "bundle/schur_steps.h"
#include "runtime/launch.cuh"

/// Builds the kernels for one kind of residual.
#define RAYWELD_INSTANTIATE_SOLVER(...)                                \
  template void Run(Cuda&, const SumCost<__VA_ARGS__>&);               \
  template void Run(Cuda&, const LinearizeObservations<__VA_ARGS__>&); \
  template void Run(Cuda&, const EliminatePoints<__VA_ARGS__>&);       \
  template void Run(Cuda&, const SumViews<__VA_ARGS__>&);              \
  template void Run(Cuda&, const SumTerms<__VA_ARGS__>&);              \
  template void Run(Cuda&, const MoveViews<__VA_ARGS__>&);             \
  template void Run(Cuda&, const MovePoints<__VA_ARGS__>&)
