#pragma once

#include <cstdint>

#include "rayweld/features.h"
#include "runtime/step.h"

namespace rayweld::sift {

struct alignas(16) SlotSummary {
  int count = 0;
  bool capped = false;
};

/// Writes the valid features of a slot to pinned host memory.
struct SendFeatures {
  Span<const Keypoint> keypoints;
  const Descriptor* descriptors = nullptr;
  const int* count = nullptr;
  const std::uint8_t* capped = nullptr;
  SlotSummary* host_summary = nullptr;
  Descriptor* host_descriptors = nullptr;
  Keypoint* host_keypoints = nullptr;
};

void Run(Cuda& cuda, const SendFeatures& step);

}  // namespace rayweld::sift
