#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "math/matrix.h"

namespace rayweld::dense {

/// Calls `visit(x, y, shares)` for the pixels of a picture that lie in a triangle's bounds, widened
/// by `margin`. The shares are barycentric, so a pixel outside the triangle has a negative one.
template <class Visit>
void ForEachPixelNear(const std::array<Vec2f, 3>& corners, float margin, int width, int height,
                      const Visit& visit) {
  const auto& [a, b, c] = corners;
  const auto cross = [](const Vec2f& u, const Vec2f& v) { return u[0] * v[1] - u[1] * v[0]; };
  const float scale = 1 / cross(b - a, c - a);
  if (!std::isfinite(scale) || scale == 0) return;
  const auto range = [&](int axis, int size) {
    const auto [low, high] = std::minmax({a[axis], b[axis], c[axis]});
    return std::pair<int, int>(std::ceil(std::clamp<float>(low - margin, 0, size)),
                               std::floor(std::clamp<float>(high + margin, -1, size - 1)));
  };
  const auto [left, right] = range(0, width);
  const auto [top, bottom] = range(1, height);
  for (int y = top; y <= bottom; ++y) {
    for (int x = left; x <= right; ++x) {
      const Vec2f from_a = Cast<float>(Vec2<int>{x, y}) - a;
      const float of_b = cross(from_a, c - a) * scale;
      const float of_c = cross(b - a, from_a) * scale;
      visit(x, y, Vec3f{1 - of_b - of_c, of_b, of_c});
    }
  }
}

}  // namespace rayweld::dense
