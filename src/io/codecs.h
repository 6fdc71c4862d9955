// Image formats, between bytes in memory and pixels. A decoder may ignore a request for grey.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "rayweld/image_io.h"

namespace rayweld {

Photo DecodeBmp(std::string_view bytes, Colours colours);
Photo DecodeHeic(std::string_view bytes, Colours colours);
Photo DecodeJpeg(std::string_view bytes, Colours colours);
Photo DecodePng(std::string_view bytes, Colours colours);
Photo DecodePnm(std::string_view bytes, Colours colours);
Photo DecodeTiff(std::string_view bytes, Colours colours);
Photo DecodeWebp(std::string_view bytes, Colours colours);

std::string EncodeJpeg(const ImageView& image, int quality);
std::string EncodePng(const ImageView& image);
std::string EncodePnm(const ImageView& image);

std::string JpegLibrary();
std::string PngLibrary();

/// Reads an EXIF block that starts with its TIFF header, or with "Exif".
/// What is damaged or absurd is left out.
PhotoMetadata ParseExif(std::string_view block, int width, int height);

/// For a decoder that left an alpha byte after each pixel: moves those to `photo.alpha`.
void SplitAlpha(Photo& photo);

/// An image without bytes. Refuses a size that is empty or past the limits.
HostImage StartImage(std::int64_t width, std::int64_t height, PixelFormat format);

}  // namespace rayweld
