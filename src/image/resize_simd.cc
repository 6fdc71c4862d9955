// The sums down the columns, which touch every input sample, are vectorised for each target.
#include <algorithm>
#include <vector>

#include "image/planes.h"
#include "image/resize_steps.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/resize_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rayweld::HWY_NAMESPACE {
namespace {

template <class Sample>
HWY_NOINLINE void AddRow(const Sample* HWY_RESTRICT row, float weight, int count,
                         float* HWY_RESTRICT sums) {
  for (int i = 0; i < count; ++i) sums[i] += weight * static_cast<float>(row[i]);
}

template <class Sample, int kChannels>
void ResizeRowsOf(const ResizePlane& step, int begin, int end) {
  const int samples = step.input.width * kChannels;
  std::vector<float> sums(samples);
  const auto column = [first = sums.data()](int x, int c) { return first[x * kChannels + c]; };
  const Span<const Footprint> columns = step.columns;
  for (int y = begin; y < end; ++y) {
    const Footprint& down = step.rows[y];
    std::ranges::fill(sums, 0.0F);
    for (int k = 0; k < down.count; ++k) {
      AddRow(SampleRow<Sample>(step.input, down.first + k), down.Weight(k), samples, sums.data());
    }
    Sample* out = SampleRow<Sample>(step.output, y);
    for (int x = 0; x < columns.size(); ++x) {
      ResamplePixel<Sample, kChannels>(columns[x], column, out + x * kChannels);
    }
  }
}

}  // namespace

HWY_FLATTEN void ResizeRows(const ResizePlane& step, int begin, int end) {
  VisitLayout(step.input.format, [&]<class L>(L) {
    ResizeRowsOf<typename L::Sample, L::kChannels>(step, begin, end);
  });
}

}  // namespace rayweld::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rayweld {

HWY_EXPORT(ResizeRows);

void Run(Cpu& cpu, const ResizePlane& step) {
  cpu.ForRanges(step.output.height, RowsPerTask(step.input),
                [&](int begin, int end) { HWY_DYNAMIC_DISPATCH(ResizeRows)(step, begin, end); });
}

}  // namespace rayweld
#endif
