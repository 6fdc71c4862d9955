#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "math/host_device.h"

namespace rayweld {

/// The SplitMix64 finaliser (Steele, Lea and Flood, 2014): every input bit affects every output
/// bit.
constexpr std::uint64_t Scramble(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31U);
}

/// A stream of random numbers fixed by (seed, item, trial), so no result depends on scheduling.
class Random {
 public:
  explicit constexpr Random(std::uint64_t seed, std::uint64_t item = 0, std::uint64_t trial = 0)
      : state_(Scramble(Scramble(Scramble(seed + kIncrement) + item) + trial)) {}

  constexpr std::uint64_t Bits() { return Scramble(state_ += kIncrement); }

  /// In [0, count).
  constexpr int Below(int count) {
    return static_cast<int>(((Bits() >> 32U) * static_cast<std::uint64_t>(count)) >> 32U);
  }

  /// In [low, high).
  constexpr double Uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(Bits() >> 11U) * 0x1p-53;
  }

  /// With mean 0 and deviation 1, by the Box-Muller transform.
  HOST_DEVICE double Normal() {
    const double radius = std::sqrt(-2 * std::log(1 - Uniform()));
    return radius * std::cos(2 * std::numbers::pi * Uniform());
  }

 private:
  static constexpr std::uint64_t kIncrement = 0x9e3779b97f4a7c15ULL;
  std::uint64_t state_;
};

}  // namespace rayweld
