#include "arrays.h"

#include <array>
#include <cstdint>
#include <limits>

namespace rayweld::python {
namespace {

PixelFormat FormatNamed(std::string_view name) {
  int index = 0;
  while (Describe(static_cast<PixelFormat>(index)).name != name) {
    Require(static_cast<PixelFormat>(index++) != PixelFormat::kYuyv,
            "format is {}; pass a pixel format such as rgb24", name);
  }
  return static_cast<PixelFormat>(index);
}

template <class Framework>
nb::object Export(const Result& result, nb::object stream_owner) {
  struct Kept {
    nb::object stream_owner;
    std::shared_ptr<void> memory;
  };
  const nb::capsule owner(new Kept{std::move(stream_owner), result.owner},
                          [](void* kept) noexcept { delete static_cast<Kept*>(kept); });
  const std::array shape{result.rows, result.columns};
  return nb::ndarray<Framework>(result.data, result.columns == 1 ? 1 : 2, shape.data(), owner,
                                nullptr, result.type,
                                result.card ? nb::device::cuda::value : nb::device::cpu::value,
                                result.card.value_or(0))
      .cast();
}

}  // namespace

Location LocationOf(const Session& session, const InputArray& array) {
  const int type = array.device_type();
  if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) {
    return Location::kHost;
  }
  Require((type == nb::device::cuda::value || type == nb::device::cuda_managed::value) &&
              session.callers_card() == array.device_id(),
          "an array is on another device than the call; move all to the host or to one card");
  return Location::kDevice;
}

ImageView ImageOf(const Session& session, const InputArray& array, std::string_view format) {
  ImageView view{
      .data = array.data(), .format = FormatNamed(format), .location = LocationOf(session, array)};
  const FormatDescription description = Describe(view.format);
  const bool is_planar = view.format == PixelFormat::kRgbPlanar;
  const std::size_t channels = is_planar ? description.planes : description.samples;
  Require(array.ndim() == (channels == 1 ? 2 : 3) &&
              (channels == 1 || array.shape(2) == channels) &&
              std::cmp_equal(array.itemsize(), description.sample_bytes),
          "the image's shape or type does not fit {}; pass another format", format);
  Require(std::max(array.shape(0), array.shape(1)) <= std::numeric_limits<int>::max(),
          "image is {}x{}; pass a smaller one", array.shape(1), array.shape(0));
  view.height = static_cast<int>(array.shape(0));
  view.width = static_cast<int>(array.shape(1));
  view.pitch_bytes = RowBytes(view.format, view.width);
  if (array.size() == 0) return view;

  Require((view.width == 1 || array.stride(1) == description.samples) &&
              (description.samples == 1 || array.stride(2) == 1),
          "the image's rows have gaps; pass a packed copy");
  if (view.height > 1) view.pitch_bytes = array.stride(0) * description.sample_bytes;
  if (is_planar) view.plane_bytes = array.stride(2);
  Require(!IsYuv(view.format) || view.width % 2 == 0,
          "image has {} columns; pass an even number for {}", view.width, format);
  if (view.format == PixelFormat::kNv12) {
    Require(view.height % 3 == 0, "image has {} rows; pass 3 for each 2 of the picture for nv12",
            view.height);
    view.height = view.height / 3 * 2;
  }
  return view;
}

MutableImageView MutableImageOf(const Session& session, const nb::ndarray<>& array,
                                std::string_view format) {
  const ImageView view = ImageOf(session, InputArray(array), format);
  return {.data = array.data(),
          .width = view.width,
          .height = view.height,
          .pitch_bytes = view.pitch_bytes,
          .format = view.format,
          .location = view.location,
          .plane_bytes = view.plane_bytes};
}

nb::object Result::ToDlpack(const Session& session) const {
  return Export<nb::array_api>(*this, session.stream_owner());
}

nb::object Result::ToNumpy() const { return Export<nb::numpy>(*this, nb::none()); }

}  // namespace rayweld::python
