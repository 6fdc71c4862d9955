#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace rayweld {

enum class PixelFormat : std::uint8_t { kGrey8, kRgb24 };

enum class Location : std::uint8_t {
  kHost,
  kDevice,  ///< On the context's device; the same as kHost for the CPU back end.
};

constexpr int BytesPerPixel(PixelFormat format) { return format == PixelFormat::kRgb24 ? 3 : 1; }

/// Borrows pixels with any row pitch and any alignment.
struct ImageView {
  const void* data = nullptr;
  int width = 0;
  int height = 0;
  std::ptrdiff_t pitch_bytes = 0;  ///< From the start of one row to the start of the next.
  PixelFormat format = PixelFormat::kGrey8;
  Location location = Location::kHost;
};

/// Owns packed pixels on the host.
struct HostImage {
  int width = 0;
  int height = 0;
  PixelFormat format = PixelFormat::kGrey8;
  std::vector<std::uint8_t> bytes;

  ImageView view() const {
    return {.data = bytes.data(),
            .width = width,
            .height = height,
            .pitch_bytes = std::ptrdiff_t{width} * BytesPerPixel(format),
            .format = format};
  }
};

}  // namespace rayweld
