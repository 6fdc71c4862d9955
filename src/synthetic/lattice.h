// Random values on an endless square lattice, so that nothing about the scene is stored.
#pragma once

#include <cstdint>

#include "math/random.h"

namespace rayweld::synthetic {

constexpr int Floor(float x) {
  const int truncated = static_cast<int>(x);
  return truncated - (x < static_cast<float>(truncated) ? 1 : 0);
}

constexpr float Saturate(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }

template <class T>
constexpr T Mix(const T& a, const T& b, float share_of_b) {
  return a + (b - a) * share_of_b;
}

/// Eight independent draws that belong to one lattice cell.
class Cell {
 public:
  constexpr Cell(std::uint64_t key, int i, int j)
      : bits_(Scramble(key + (std::uint64_t{static_cast<std::uint32_t>(i)} << 32U) +
                       static_cast<std::uint32_t>(j))) {}

  constexpr std::uint64_t key() const { return bits_; }

  constexpr float Draw(unsigned index, float low = 0, float high = 1) const {
    const auto byte = static_cast<std::uint8_t>(bits_ >> (8 * index));
    return low + (high - low) / 256 * (static_cast<float>(byte) + 0.5F);
  }

 private:
  std::uint64_t bits_;
};

}  // namespace rayweld::synthetic
