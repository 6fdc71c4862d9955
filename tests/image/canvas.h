// Images with awkward layouts, for tests that check every byte.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdint>
#include <functional>
#include <vector>

#include "rayweld/image.h"

namespace rayweld {

struct CanvasLayout {
  PixelFormat format = PixelFormat::kRgb24;
  int width = 0;
  int height = 0;
  int padding = 0;  ///< Bytes between rows.
  int offset = 0;   ///< Bytes between an aligned address and the first pixel.
  Location location = Location::kDevice;
};

/// Random pixels amid padding. The memory ends with the last pixel, so a sanitizer sees an overrun.
class Canvas {
 public:
  /// The pixels depend on the seed, the format and the size, and not on the rest of the layout.
  Canvas(Context& context, const CanvasLayout& layout, std::uint64_t seed = 0);

  MutableImageView view();
  /// Brings back what the device wrote, and returns whether the padding is as it was.
  bool Fetch();

  const CanvasLayout& layout() const { return layout_; }
  /// Samples for each pixel, over all planes. Not for YUV.
  int channels() const;
  /// In 8-bit levels.
  double Level(int x, int y, int channel) const;
  /// The largest distance of any sample from `expected(x, y, channel)`, in levels.
  double MaxError(const std::function<double(int, int, int)>& expected) const;
  ImageView host_view() const;

 private:
  Context& context_;
  CanvasLayout layout_;
  FormatDescription format_;
  std::ptrdiff_t pitch_;
  std::vector<std::uint8_t> host_;
  Buffer<std::uint8_t> device_;
};

/// Inside a property: any size from 1x1, with any pitch and offset, and often an aligned one.
CanvasLayout DrawLayout(const std::vector<PixelFormat>& formats, int max_width, int max_height);

/// The same size, with a pitch, offset and location of its own.
CanvasLayout DrawLayoutLike(CanvasLayout layout, PixelFormat format);

/// Inside a property: a number from `low` to `high`.
int DrawInt(int low, int high);

/// Checks a property on a fixed sequence of cases, and shrinks one that fails.
void CheckProperty(int cases, const std::function<void()>& property);

/// Runs an operation on the same RGB24 pixels at several pitches and offsets, and expects identical
/// output and untouched padding.
void ExpectTheSameInEveryLayout(
    Context& context, PixelFormat output_format,
    const std::function<void(const ImageView&, const MutableImageView&)>& operation,
    int shrink = 1);

/// Every format but NV12 and YUYV.
std::vector<PixelFormat> WritableFormats();

}  // namespace rayweld
