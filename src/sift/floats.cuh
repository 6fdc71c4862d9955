// Runs of floats moved in the widest words. Their addresses must be aligned to match.
#pragma once

#include <array>
#include <cstddef>

#include "math/host_device.h"

namespace rayweld::sift {

template <std::size_t kCount>
__device__ std::array<float, kCount> LoadFloats(const float* from) {
  static_assert(kCount % 4 == 0);
  std::array<float, kCount> values;
  UNROLL for (std::size_t i = 0; i < kCount; i += 4) {
    const float4 four = *reinterpret_cast<const float4*>(from + i);
    values[i] = four.x;
    values[i + 1] = four.y;
    values[i + 2] = four.z;
    values[i + 3] = four.w;
  }
  return values;
}

template <std::size_t kCount>
__device__ void StoreFloats(const std::array<float, kCount>& values, float* to) {
  if constexpr (kCount == 2) {
    *reinterpret_cast<float2*>(to) = {values[0], values[1]};
  } else {
    UNROLL for (std::size_t i = 0; i < kCount; i += 4) {
      *reinterpret_cast<float4*>(to + i) = {values[i], values[i + 1], values[i + 2], values[i + 3]};
    }
  }
}

}  // namespace rayweld::sift
