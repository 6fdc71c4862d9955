// Integer atomics for steps. Their sums do not depend on the order; what they return does.
#pragma once

#include <atomic>

#include "math/host_device.h"

namespace rayweld {

/// Adds to an int, an unsigned or an unsigned long long, and returns what it held before.
template <class T>
HOST_DEVICE T AtomicAdd(T& target, T value) {
#ifdef __CUDA_ARCH__
  return atomicAdd(&target, value);
#else
  return std::atomic_ref<T>(target).fetch_add(value, std::memory_order_relaxed);
#endif
}

}  // namespace rayweld
