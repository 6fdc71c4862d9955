#pragma once

#include <algorithm>
#include <array>

#include "image/pixel.h"
#include "math/lens.h"
#include "runtime/step.h"

namespace rayweld {

/// The weights of four pixels for a position `t` past the second (Catmull and Rom, 1974). Unlike
/// linear weights, they keep an image's sharpness about the same at every `t`.
constexpr std::array<float, 4> CubicWeights(float t) {
  const float s = 1 - t;
  return {-0.5F * t * s * s, 1 + t * t * (1.5F * t - 2.5F), 1 + s * s * (1.5F * s - 2.5F),
          -0.5F * s * t * t};
}

/// NaN becomes 0.
constexpr float Inside(float position, int size) {
  return position > 0 ? std::min(position, static_cast<float>(size - 1)) : 0;
}

enum class Sides : std::uint8_t {
  kApart,
  kJoined,  ///< The left edge continues the right one, as in a panorama.
};

/// Writes the levels of a kGrey8 or kRgb24 image at a place between its pixels.
template <int kChannels, Sides kSides>
HOST_DEVICE void SampleCubic(const ImageView& input, const Vec2f& pixel, std::uint8_t* levels) {
  constexpr int kOverhang = kSides == Sides::kJoined ? 1 : 0;
  const float u =
      kOverhang == 0 ? Inside(pixel[0], input.width) : Inside(pixel[0] + 1, input.width + 2);
  const float v = Inside(pixel[1], input.height);
  const int column = static_cast<int>(u) - kOverhang;
  const int row = static_cast<int>(v);

  // Down the columns first: the samples of a row's four pixels lie side by side.
  const std::array<float, 4> down = CubicWeights(v - row);
  const bool is_interior = column >= 1 && column + 2 < input.width;
  std::array<float, 4 * kChannels> sums{};
  UNROLL for (int k = 0; k < 4; ++k) {
    const std::uint8_t* samples = input.row(std::clamp(row + k - 1, 0, input.height - 1));
    if (is_interior) {
      samples += (column - 1) * kChannels;
      for (int s = 0; s < 4 * kChannels; ++s) sums[s] += down[k] * samples[s];
    } else {
      for (int s = 0; s < 4 * kChannels; ++s) {
        const int x = column - 1 + s / kChannels;
        const int inside = kOverhang == 0 ? std::clamp(x, 0, input.width - 1)
                                          : (x + 2 * input.width) % input.width;
        sums[s] += down[k] * samples[inside * kChannels + s % kChannels];
      }
    }
  }
  const std::array<float, 4> across = CubicWeights(u - (column + kOverhang));
  UNROLL for (int c = 0; c < kChannels; ++c) {
    float level = 0;
    UNROLL for (int k = 0; k < 4; ++k) level += across[k] * sums[k * kChannels + c];
    levels[c] = FromLevel<std::uint8_t>(level);
  }
}

/// Resamples a kGrey8 or kRgb24 photo as a pinhole camera at the same place would have taken it.
template <int kChannels>
struct RemoveDistortion {
  static constexpr int kGrain = 8192;

  ImageView input;
  MutableImageView output;
  Intrinsics<float> lens;
  /// From an output pixel's offset from the centre to the plane z = 1 of the lens's frame.
  Mat<float, 2, 2> plane_from_offset;

  int size() const { return output.width * output.height; }

  HOST_DEVICE void operator()(int i) const {
    const int x = i % output.width;
    const int y = i / output.width;
    const Vec2f offset{x - 0.5F * (output.width - 1), y - 0.5F * (output.height - 1)};
    SampleCubic<kChannels, Sides::kApart>(input,
                                          Project(lens, Homogeneous(plane_from_offset * offset)),
                                          output.row(y) + std::ptrdiff_t{x} * kChannels);
  }
};

/// The same for a panorama, in which the pinhole may look in any direction.
template <int kChannels>
struct CutFromPanorama {
  static constexpr int kGrain = 8192;

  ImageView input;
  MutableImageView output;
  Intrinsics<float> lens;
  /// From an output pixel's offset from the centre, and a 1, to a direction in the lens's frame.
  Mat3f direction_from_offset;

  int size() const { return output.width * output.height; }

  HOST_DEVICE void operator()(int i) const {
    const int x = i % output.width;
    const int y = i / output.width;
    const Vec3f offset{x - 0.5F * (output.width - 1), y - 0.5F * (output.height - 1), 1};
    SampleCubic<kChannels, Sides::kJoined>(input, Project(lens, direction_from_offset * offset),
                                           output.row(y) + std::ptrdiff_t{x} * kChannels);
  }
};

}  // namespace rayweld
