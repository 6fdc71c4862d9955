// Arithmetic of the inner loops, in the form that is cheapest on each back end.
#pragma once

#include <cmath>

#include "math/host_device.h"

// Goes before a loop that rarely goes round twice. Unrolled, it would only fill the GPU's
// instruction cache.
#ifdef __CUDA_ARCH__
#define KEEP_ROLLED _Pragma("unroll 1")
#else
#define KEEP_ROLLED
#endif

namespace rayweld::sift {

// std::max is two instructions on a GPU, and fmaxf is a call on x86.
HOST_DEVICE inline float Larger(float a, float b) {
#ifdef __CUDA_ARCH__
  return fmaxf(a, b);
#else
  return a > b ? a : b;
#endif
}

HOST_DEVICE inline float Smaller(float a, float b) {
#ifdef __CUDA_ARCH__
  return fminf(a, b);
#else
  return a < b ? a : b;
#endif
}

/// To within two units in the last place.
HOST_DEVICE inline float Quotient(float a, float b) {
#ifdef __CUDA_ARCH__
  float inverse = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(b));
  return a * inverse;
#else
  return a / b;
#endif
}

HOST_DEVICE inline float Root(float value) {
#ifdef __CUDA_ARCH__
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return std::sqrt(value);
#endif
}

struct Parts {
  int whole = 0;
  float fraction = 0;
};

/// For values from 0 to 2^23. A GPU adds eight times as fast as it converts.
HOST_DEVICE inline Parts Split(float value) {
#ifdef __CUDA_ARCH__
  constexpr float kUnitSpacing = 0x1p23F;
  const float shifted = __fadd_rd(value, kUnitSpacing);
  return {.whole = __float_as_int(shifted) - __float_as_int(kUnitSpacing),
          .fraction = value - (shifted - kUnitSpacing)};
#else
  const auto whole = static_cast<int>(value);
  return {.whole = whole, .fraction = value - static_cast<float>(whole)};
#endif
}

}  // namespace rayweld::sift
