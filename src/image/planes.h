// Filters treat every sample alike, so they see only planes of one, three or four channels.
#pragma once

#include <cstdint>

#include "math/host_device.h"
#include "rayweld/image.h"

namespace rayweld {

/// One plane of a planar image as a grey one; any other image as it is.
template <class Data>
constexpr BasicImageView<Data> PlaneOf(BasicImageView<Data> image, int plane) {
  if (image.format == PixelFormat::kRgbPlanar) {
    image.data = image.row(0, plane);
    image.format = PixelFormat::kGrey8;
  }
  return image;
}

/// The fewest rows of an image that are worth a CPU task.
constexpr int RowsPerTask(const ImageView& image) {
  constexpr std::ptrdiff_t kBytesPerTask = std::ptrdiff_t{1} << 17U;
  return static_cast<int>(DivideUp(kBytesPerTask, RowBytes(image.format, image.width)));
}

template <class SampleType, int kCount>
struct Layout {
  using Sample = SampleType;
  static constexpr int kChannels = kCount;
};

/// Calls `visit(Layout<Sample, channels>{})` for the format of a plane.
template <class Visitor>
void VisitLayout(PixelFormat format, const Visitor& visit) {
  const FormatDescription description = Describe(format);
  const auto with_channels = [&]<class Sample>(Sample) {
    if (description.samples == 1) visit(Layout<Sample, 1>{});
    if (description.samples == 3) visit(Layout<Sample, 3>{});
    if (description.samples == 4) visit(Layout<Sample, 4>{});
  };
  if (description.sample_bytes == 1) with_channels(std::uint8_t{});
  if (description.sample_bytes == 2) visit(Layout<std::uint16_t, 1>{});
  if (description.sample_bytes == 4) with_channels(float{});
}

}  // namespace rayweld
