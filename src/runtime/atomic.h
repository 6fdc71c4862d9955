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

/// Lowers the target to `value`, and returns what it held before.
template <class T>
HOST_DEVICE T AtomicMin(T& target, T value) {
#ifdef __CUDA_ARCH__
  return atomicMin(&target, value);
#else
  const std::atomic_ref<T> shared(target);
  T before = shared.load(std::memory_order_relaxed);
  while (value < before &&
         !shared.compare_exchange_weak(before, value, std::memory_order_relaxed)) {
  }
  return before;
#endif
}

/// Sets bits of the target. Most calls find them set, and only read.
HOST_DEVICE inline void AtomicOr(unsigned& target, unsigned bits) {
#ifdef __CUDA_ARCH__
  if ((target & bits) != bits) atomicOr(&target, bits);
#else
  const std::atomic_ref<unsigned> shared(target);
  if ((shared.load(std::memory_order_relaxed) & bits) != bits) {
    shared.fetch_or(bits, std::memory_order_relaxed);
  }
#endif
}

/// Returns what the target held before.
HOST_DEVICE inline int AtomicExchange(int& target, int value) {
#ifdef __CUDA_ARCH__
  return atomicExch(&target, value);
#else
  return std::atomic_ref<int>(target).exchange(value, std::memory_order_relaxed);
#endif
}

}  // namespace rayweld
