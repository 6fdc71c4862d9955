#pragma once

// HOST_DEVICE marks a function that both back ends run.
// UNROLL goes before a short loop whose indices must be constants to keep an array in registers.
#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif

#ifdef __CUDA_ARCH__
#define UNROLL _Pragma("unroll")
#else
#define UNROLL
#endif

namespace rayweld {

template <class T>
constexpr T DivideUp(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
constexpr T RoundUp(T value, T multiple) {
  return DivideUp(value, multiple) * multiple;
}

template <class T>
constexpr T Square(T value) {
  return value * value;
}

}  // namespace rayweld
