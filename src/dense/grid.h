#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "rayweld/image.h"

namespace rayweld::dense {

/// Borrows a packed picture of any kind of value.
template <class T>
struct Grid {
  T* data = nullptr;
  int width = 0;
  int height = 0;

  constexpr int size() const { return width * height; }
  constexpr T& operator()(int x, int y) const { return data[y * width + x]; }
  constexpr bool Has(int x, int y) const { return x >= 0 && y >= 0 && x < width && y < height; }
  constexpr T& Clamped(int x, int y) const {
    return (*this)(std::max(0, std::min(x, width - 1)), std::max(0, std::min(y, height - 1)));
  }
  /// The value of the pixel that holds a position, or null.
  constexpr T* At(float x, float y) const {
    const bool is_inside = x > -0.5F && y > -0.5F && x < width - 0.5F && y < height - 0.5F;
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): the sums are positive.
    return is_inside ? &Clamped(static_cast<int>(x + 0.5F), static_cast<int>(y + 0.5F)) : nullptr;
  }

  template <class Const>
    requires(std::is_same_v<Const, const T> && !std::is_const_v<T>)
  constexpr operator Grid<Const>() const {
    return {data, width, height};
  }
};

template <class T, class Data>
Grid<T> GridOf(const BasicImageView<Data>& packed) {
  return {static_cast<T*>(packed.data), packed.width, packed.height};
}

}  // namespace rayweld::dense
