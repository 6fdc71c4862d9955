#include "rayweld/features.h"

#include <cstdint>

#include "runtime/memory.h"
#include "runtime/require.h"

namespace rayweld {

FeatureSet AllocateFeatures(Context& context, int image_count, int capacity) {
  Require(image_count >= 0, "image_count is {}; pass 0 or more", image_count);
  Require(capacity >= 0, "capacity is {}; pass 0 or more", capacity);
  const std::int64_t size = std::int64_t{image_count} * capacity;
  return {.capacity = capacity,
          .counts = Zeros<int>(context, image_count),
          .keypoints = {context, size},
          .descriptors = {context, size},
          .capped = Zeros<std::uint8_t>(context, image_count)};
}

}  // namespace rayweld
