#include "runtime/segments.h"

#include <utility>

#include "runtime/run.h"

namespace rayweld {

Segments::Segments(Context& context, Buffer<int> offsets, int items)
    : offsets_(std::move(offsets)) {
  constexpr int kTaskWeight = 4096;
  const int weight = context.device() == Device::kCuda
                         ? FindGroups::kSegmentWeight * kSegmentThreads
                         : kTaskWeight;
  const std::int64_t total = items + FindGroups::kSegmentWeight * (offsets_.size() - 1);
  groups_ = {context, DivideUp<std::int64_t>(total, weight) + 1};
  Run(context, FindGroups{.offsets = offsets_, .weight = weight, .groups = groups_});
}

}  // namespace rayweld
