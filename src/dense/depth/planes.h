// What the steps of PatchMatch share.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "dense/depth/thresholds.h"
#include "dense/grid.h"
#include "math/matrix.h"

namespace rayweld::dense {

/// A plane of the scene, as a pixel sees it. Inverse depth is linear in a plane's pixels, so moving
/// one to another pixel, or mapping it into another view, takes no division.
struct alignas(16) Plane {
  float q;   ///< Inverse depth, or 0 if there is none.
  float dx;  ///< Its slopes, for each pixel.
  float dy;
  float support;  ///< How well the photos bear it out, from 0 to 1.

  constexpr float At(float x, float y) const { return q + dx * x + dy * y; }
  constexpr Plane Moved(float x, float y) const { return {At(x, y), dx, dy, support}; }
};

/// Each pixel with those to its right, below, and below to the right, from the lowest byte up. So
/// one load serves a bilinear sample.
using Quads = Grid<const std::uint32_t>;

/// Red, green, blue and grey, from the lowest byte up.
using Colours = Grid<const std::uint32_t>;

constexpr float GreyOf(std::uint32_t colour) {
  return static_cast<float>(static_cast<int>(colour >> 24U));
}

/// The mean difference of the channels, in levels.
HOST_DEVICE inline float Contrast(std::uint32_t a, std::uint32_t b) {
  const auto apart = [&](unsigned shift) {
    return std::abs(static_cast<int>(a >> shift & 255U) - static_cast<int>(b >> shift & 255U));
  };
  return static_cast<float>(apart(0) + apart(8) + apart(16)) * (1.0F / 3);
}

/// From the pixels of one view to those of another.
struct Link {
  Mat3f turn;
  Vec3f shift;

  /// Homogeneous. Its z is the depth there over the depth here.
  constexpr Vec3f To(float x, float y, float q) const { return turn * Vec3f{x, y, 1} + shift * q; }
  /// How many pixels a point at `h` moves there for a unit of inverse depth here.
  HOST_DEVICE float Rate(const Vec3f& h) const {
    const float inverse = 1 / h[2];
    return Norm(Vec2f{shift[0] - h[0] * inverse * shift[2], shift[1] - h[1] * inverse * shift[2]}) *
           inverse;
  }
};

/// Another view.
struct Source {
  Link link;
  Quads image;
  Grid<const Plane> planes;  ///< What is known of it, if anything, at this or a coarser level.

  /// Its own inverse depth at a position of `image`, or 0.
  HOST_DEVICE float InverseDepthAt(float x, float y) const {
    const float u = (x + 0.5F) * (static_cast<float>(planes.width) / image.width);
    const float v = (y + 0.5F) * (static_cast<float>(planes.height) / image.height);
    const int column = static_cast<int>(u);
    const int row = static_cast<int>(v);
    return planes.Clamped(column, row).At(u - 0.5F - column, v - 0.5F - row);
  }
};

/// Two on each side of a walk, and two more. Further views cost time, and add little.
inline constexpr int kMaxSources = 6;

/// One view at one level.
struct Stereo {
  Colours image;
  std::array<Source, kMaxSources> sources;
  int source_count = 0;
  float focal_px = 0;
  float px_per_q = 0;  ///< The sources' mean disparity for a unit of inverse depth.
  float least_q = 0;   ///< The range of random guesses.
  float most_q = 0;
};

/// About exp(-t), for t >= 0.
constexpr float Falloff(float t) { return Square(Square(std::max(0.0F, 1 - t / 4))); }

/// Right, down, left and up.
constexpr int StepX(int direction) { return (1 - direction % 2) * (1 - direction); }
constexpr int StepY(int direction) { return direction % 2 * (2 - direction); }

}  // namespace rayweld::dense
