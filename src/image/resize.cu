#include "image/planes.h"
#include "image/resize_steps.h"
#include "runtime/launch.cuh"

namespace rayweld {
namespace {

constexpr int kBlockRows = 8;

/// A thread owns one output pixel.
template <class Sample, int kChannels>
__global__ void __launch_bounds__(kWarpSize* kBlockRows) ResizePixels(const ResizePlane step) {
  const auto x = static_cast<int>(blockIdx.x * kWarpSize + threadIdx.x);
  const auto y = static_cast<int>(blockIdx.y * kBlockRows + threadIdx.y);
  if (x >= step.output.width || y >= step.output.height) return;
  const Footprint down = step.rows[y];
  const Footprint across = step.columns[x];
  const auto column = [&](int input_x, int c) {
    float sum = 0;
#pragma unroll 2
    for (int k = 0; k < down.count; ++k) {
      const Sample sample = SampleRow<Sample>(step.input, down.first + k)[input_x * kChannels + c];
      sum += down.Weight(k) * static_cast<float>(sample);
    }
    return sum;
  };
  ResamplePixel<Sample, kChannels>(across, column,
                                   SampleRow<Sample>(step.output, y) + x * kChannels);
}

}  // namespace

void Run(Cuda& cuda, const ResizePlane& step) {
  const dim3 blocks(DivideUp(step.output.width, kWarpSize),
                    DivideUp(step.output.height, kBlockRows));
  VisitLayout(step.input.format, [&]<class L>(L) {
    Launch(cuda, ResizePixels<typename L::Sample, L::kChannels>,
           {.blocks = blocks, .threads = {kWarpSize, kBlockRows}}, step);
  });
}

template void Run(Cuda&, const FindFootprints&);

}  // namespace rayweld
