#pragma once

#include <array>

namespace rayweld {

/// One of EXIF's eight ways to make stored pixels upright: flips, then perhaps a transposition.
struct Orientation {
  int code = 1;
  int stored_width = 0;
  int stored_height = 0;

  constexpr bool flips_x() const { return code == 2 || code == 3 || code == 7 || code == 8; }
  constexpr bool flips_y() const { return code == 3 || code == 4 || code == 6 || code == 7; }
  constexpr bool transposes() const { return code >= 5; }
  constexpr bool mirrors() const { return (flips_x() != flips_y()) != transposes(); }

  template <class T>
  constexpr std::array<T, 2> ToUpright(T x, T y) const {
    const std::array<T, 2> flipped = Flip(x, y);
    return transposes() ? std::array<T, 2>{flipped[1], flipped[0]} : flipped;
  }

  template <class T>
  constexpr std::array<T, 2> ToStored(T x, T y) const {
    return transposes() ? Flip(y, x) : Flip(x, y);
  }

  template <class T>
  constexpr std::array<T, 2> Flip(T x, T y) const {
    return {flips_x() ? static_cast<T>(stored_width - 1) - x : x,
            flips_y() ? static_cast<T>(stored_height - 1) - y : y};
  }
};

}  // namespace rayweld
