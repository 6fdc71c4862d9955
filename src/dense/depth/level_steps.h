// The steps before and after PatchMatch at each level.
#pragma once

#include "dense/depth/planes.h"

namespace rayweld::dense {

struct PackPixels {
  Grid<const std::array<std::uint8_t, 3>> rgb;
  Grid<std::uint32_t> colours;
  Grid<std::uint32_t> quads;

  constexpr int size() const { return quads.size(); }
  HOST_DEVICE void operator()(int i) const {
    const int x = i % quads.width;
    const int y = i / quads.width;
    const auto grey = [](const std::array<std::uint8_t, 3>& pixel) {
      return (77U * pixel[0] + 150U * pixel[1] + 29U * pixel[2] + 128) >> 8U;  // BT.601
    };
    std::uint32_t quad = 0;
    UNROLL for (int byte = 0; byte < 4; ++byte) quad |=
        grey(rgb.Clamped(x + byte % 2, y + byte / 2)) << (8 * byte);
    const auto [red, green, blue] = rgb.data[i];
    colours.data[i] = red | green << 8U | blue << 16U | quad << 24U;
    quads.data[i] = quad;
  }
};

/// Gives each pixel the plane of the one among its four parents that is most like it.
struct EnlargePlanes {
  Colours image;
  Colours small_image;
  Grid<const Plane> small;
  Grid<Plane> planes;

  constexpr int size() const { return planes.size(); }
  HOST_DEVICE void operator()(int i) const {
    const float scale_x = static_cast<float>(small.width) / planes.width;
    const float scale_y = static_cast<float>(small.height) / planes.height;
    const int x = i % planes.width;
    const int y = i / planes.width;
    const float u = (x + 0.5F) * scale_x - 0.5F;
    const float v = (y + 0.5F) * scale_y - 0.5F;
    Plane best{};
    float best_weight = -1;
    UNROLL for (int parent = 0; parent < 4; ++parent) {
      const int column = std::min(static_cast<int>(u) + parent % 2, small.width - 1);
      const int row = std::min(static_cast<int>(v) + parent / 2, small.height - 1);
      const float apart = Contrast(small_image(column, row), image.data[i]) / kGreySigma;
      const float weight = 1 / (1 + apart + Square(u - column) + Square(v - row));
      if (weight <= best_weight) continue;
      best_weight = weight;
      best = small(column, row).Moved(u - column, v - row);
    }
    planes.data[i] = {best.q, best.dx * scale_x, best.dy * scale_y, best.support};
  }
};

/// Fits each pixel's plane to the depths around it that lie near that plane. The smaller the
/// disparity, the more its noise is of the depth, and the wider the window.
struct SmoothPlanes {
  Stereo stereo;
  Grid<const Plane> rough;
  Grid<const std::uint8_t> mask;  ///< May be empty.
  Grid<Plane> planes;

  constexpr int size() const { return planes.size(); }
  HOST_DEVICE void operator()(int i) const {
    constexpr int kRadius = 3;
    constexpr int kMostStride = 6;
    const Plane own = rough.data[i];
    planes.data[i] = {};
    if (!(own.q > 0) || (mask.data != nullptr && mask.data[i] == 0)) return;
    const int x = i % planes.width;
    const int y = i / planes.width;
    const auto stride = static_cast<int>(
        std::min<float>(1 + kFitDisparityPx / (own.q * stereo.px_per_q), kMostStride));
    Mat3f normal = Identity<float, 3>() * 0.05F;
    Vec3f right{};
    for (int row = -kRadius; row <= kRadius; ++row) {
      for (int column = -kRadius; column <= kRadius; ++column) {
        const int dx = stride * column;
        const int dy = stride * row;
        if (!rough.Has(x + dx, y + dy)) continue;
        const Plane other = rough(x + dx, y + dy);
        const float above = (other.q - own.At(dx, dy)) * stereo.px_per_q;
        const float weight =
            std::max(other.support, 0.0F) * Falloff(Square(above / kFitPx)) *
            Falloff(Contrast(stereo.image(x + dx, y + dy), stereo.image.data[i]) * (1 / kFitGrey));
        const Vec3f terms{1, static_cast<float>(column), static_cast<float>(row)};
        normal += (weight * terms) * Transpose(terms);
        right += (weight * above) * terms;
      }
    }
    const Vec3f change = Inverse(normal) * right / stereo.px_per_q;
    planes.data[i] = {std::max(own.q + change[0], 0.0F), own.dx + change[1] / stride,
                      own.dy + change[2] / stride, own.support};
  }
};

}  // namespace rayweld::dense
