// Normalised cross-correlation with bilateral weights (Schönberger, Zheng, Pollefeys and Frahm,
// "Pixelwise view selection for unstructured multi-view stereo", 2016).
#pragma once

#include <utility>

#include "dense/depth/planes.h"

namespace rayweld::dense {

/// Every other pixel of an 11x11 window, without its corners. They fill whole vectors.
inline constexpr int kPatchSamples = 32;

constexpr int PatchCell(int i) { return i + 1 + (i >= 4 ? 1 : 0) + (i >= 28 ? 1 : 0); }
constexpr int PatchX(int i) { return 2 * (PatchCell(i) % 6) - 5; }
constexpr int PatchY(int i) { return 2 * (PatchCell(i) / 6) - 5; }

template <class Value>
constexpr std::array<float, kPatchSamples> PatchTable(const Value& value) {
  std::array<float, kPatchSamples> values{};
  for (int i = 0; i < kPatchSamples; ++i) values[i] = static_cast<float>(value(i));
  return values;
}

struct Patch {
  alignas(64) std::array<float, kPatchSamples> weights;  ///< They sum to 1.
  /// Weight times the difference from the mean, over the deviation.
  alignas(64) std::array<float, kPatchSamples> pattern;
  float grey;
  float texture;  ///< The share of its variance that is not noise, and so the best correlation.

  HOST_DEVICE Patch(const Colours& image, int x, int y) : grey(GreyOf(image(x, y))) {
    std::array<std::uint32_t, kPatchSamples> colours{};
    if (image.Has(x - 5, y - 5) && image.Has(x + 5, y + 5)) {
      [&]<int... kI>(std::integer_sequence<int, kI...>) {
        colours = {image(x + PatchX(kI), y + PatchY(kI))...};
      }(std::make_integer_sequence<int, kPatchSamples>());
    } else {
      UNROLL for (int i = 0; i < kPatchSamples; ++i) colours[i] =
          image.Clamped(x + PatchX(i), y + PatchY(i));
    }
    const std::uint32_t own = image(x, y);
    constexpr auto kRadii = PatchTable([](int i) { return Square(PatchX(i)) + Square(PatchY(i)); });
    UNROLL for (int i = 0; i < kPatchSamples; ++i) {
      constexpr float kLeastWeight = 1e-3F;
      pattern[i] = GreyOf(colours[i]) - grey;
      weights[i] = kLeastWeight + Falloff(Contrast(colours[i], own) * (1 / kGreySigma)) *
                                      Falloff(kRadii[i] * (0.5F / Square(kSpaceSigma)));
    }
    // In quarters, so that the sums fill vectors.
    constexpr int kQuarter = kPatchSamples / 4;
    Mat<float, 3, kQuarter> parts{};
    UNROLL for (int first = 0; first < kPatchSamples; first += kQuarter) {
      UNROLL for (int i = 0; i < kQuarter; ++i) {
        const float weighted = weights[first + i] * pattern[first + i];
        parts(0, i) += weights[first + i];
        parts(1, i) += weighted;
        parts(2, i) += weighted * pattern[first + i];
      }
    }
    const Vec3f sums = parts * Vec<float, kQuarter>{1, 1, 1, 1, 1, 1, 1, 1};
    const float share = 1 / sums[0];
    const float mean = sums[1] * share;
    const float variance = std::max(0.0F, sums[2] * share - Square(mean));
    const float scale = 1 / std::sqrt(variance + kNoiseVariance);
    texture = variance * Square(scale);
    UNROLL for (int i = 0; i < kPatchSamples; ++i) {
      weights[i] *= share;
      pattern[i] = weights[i] * (pattern[i] - mean) * scale;
    }
  }
};

/// The homogeneous pixel of a patch's centre in another view, and its steps for a pixel.
struct Warp {
  Vec3f at;
  Vec3f right;
  Vec3f down;
};

/// Over the warped samples s, less the patch's own grey: Σ weight s, Σ weight s² and Σ pattern s.
/// Each back end has a sampler with `static PatchSums Sample(Patch, Warp, Quads)`, which clamps
/// positions to the image.
struct PatchSums {
  float mean;
  float squares;
  float product;
};

HOST_DEVICE inline float Correlation(const PatchSums& sums) {
  return sums.product /
         std::sqrt(std::max(0.0F, sums.squares - Square(sums.mean)) + kNoiseVariance);
}

}  // namespace rayweld::dense
