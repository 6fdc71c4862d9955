// Kernel launches, for .cu files. To run a step with the generic kernel, instantiate it in one:
//
//   template void Run(Cuda&, const MyStep&);
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include "runtime/cuda.h"
#include "runtime/step.h"
#include "runtime/team.cuh"

namespace rayweld {

struct LaunchShape {
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes = 0;
};

/// Queues a kernel on the context's stream and checks the launch. An empty grid does nothing.
template <class... Parameters, class... Arguments>
void Launch(Cuda& cuda, void (*kernel)(Parameters...), const LaunchShape& shape,
            const Arguments&... arguments) {
  if (shape.blocks.x == 0 || shape.blocks.y == 0 || shape.blocks.z == 0) return;
  constexpr std::size_t kDefaultSharedBytes = std::size_t{48} * 1024;
  if (shape.shared_bytes > kDefaultSharedBytes) {
    CheckCuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   static_cast<int>(shape.shared_bytes)),
              "reserve shared memory");
  }
  kernel<<<shape.blocks, shape.threads, shape.shared_bytes, cuda.stream()>>>(arguments...);
  CheckCuda(cudaGetLastError(), "launch a kernel");
}

inline constexpr int kStepThreads = 128;

template <class Step>
__global__ void __launch_bounds__(kStepThreads) ThreadPerItem(const Step step, int size) {
  const unsigned item = blockIdx.x * kStepThreads + threadIdx.x;
  if (item < static_cast<unsigned>(size)) step(static_cast<int>(item));
}

template <class Step>
__global__ void __launch_bounds__(kStepThreads) WarpPerItem(const Step step, int size) {
  const unsigned item = blockIdx.x * (kStepThreads / kWarpSize) + threadIdx.x / kWarpSize;
  if (item < static_cast<unsigned>(size)) step(static_cast<int>(item), WarpTeam{});
}

template <class Step>
__global__ void __launch_bounds__(Step::kTeamSize) BlockPerItem(const Step step) {
  step(static_cast<int>(blockIdx.x), BlockTeam<Step::kTeamSize>{});
}

template <class Step>
void Run(Cuda& cuda, const Step& step) {
  const int size = step.size();
  const auto items = static_cast<unsigned>(size);
  if constexpr (!TeamStep<Step>) {
    Launch(cuda, ThreadPerItem<Step>,
           {.blocks = DivideUp<unsigned>(items, kStepThreads), .threads = kStepThreads}, step,
           size);
  } else if constexpr (Step::kTeamSize == kWarpSize) {
    Launch(cuda, WarpPerItem<Step>,
           {.blocks = DivideUp<unsigned>(items, kStepThreads / kWarpSize), .threads = kStepThreads},
           step, size);
  } else {
    Launch(cuda, BlockPerItem<Step>, {.blocks = items, .threads = Step::kTeamSize}, step);
  }
}

}  // namespace rayweld
