// Cases that turn one 4K frame into another. rayweld and every peer are timed by the same code.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness.h"
#include "rayweld/image.h"

namespace rayweld::bench {

inline constexpr int kFrameWidth = 3840;
inline constexpr int kFrameHeight = 2160;

using FrameCall = std::function<void(const ImageView& input, const MutableImageView& output)>;

/// The exact value of one output sample.
using Reference = std::function<double(const ImageView& input, int x, int y, int channel)>;

/// With replicated borders. 3 and 5 taps are binomial, and more reach 3 sigma to each side.
Reference BlurReference(int taps);
Reference GreyReference();
/// The first three channels, unchanged.
Reference CopyReference();

struct FrameCase {
  std::string name;  ///< "/4k" is added.
  Device device = Device::kCuda;
  PixelFormat input = PixelFormat::kRgb24;
  PixelFormat output = input;
  int shrink = 1;  ///< How many times smaller the output's sides are.
  int offset = 0;  ///< Bytes from an aligned address to the first pixel.
  int host_samples = 21;
  Reference reference;  ///< If there is one, the case reports max_error_levels.
  std::function<FrameCall(Run&)> prepare;
  /// Also adds "/4k_with_transfers": from RGB24 in pinned memory to the result in pinned memory.
  /// An RGBX input is padded on the host first.
  bool with_transfers = false;
};

void AddFrameCase(const FrameCase& frame_case);

/// A frame of noise.
HostImage NoiseFrame(PixelFormat format);

/// Over a sample of the pixels that meets every row and every column.
double MaxErrorLevels(const ImageView& input, const HostImage& output, const Reference& reference);

}  // namespace rayweld::bench
