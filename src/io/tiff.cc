#include "io/codecs.h"
#include "io/optional_codec.h"

#if RAYWELD_WITH_TIFF
#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <memory>

#include "io/exif.h"

#define LIBTIFF(name) RAYWELD_IMPORT(kTiff, TIFF##name)

namespace rayweld {
namespace {

/// A TIFF file in memory.
class TiffFile {
 public:
  explicit TiffFile(std::string_view bytes) : bytes_(bytes), tiff_(nullptr, LIBTIFF(Close)) {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(
        LIBTIFF(OpenOptionsAlloc)(), LIBTIFF(OpenOptionsFree));
    LIBTIFF(OpenOptionsSetErrorHandlerExtR)(options.get(), KeepError, this);
    LIBTIFF(OpenOptionsSetWarningHandlerExtR)(options.get(), KeepError, nullptr);
    tiff_.reset(LIBTIFF(ClientOpenExt)(
        "image", "rm", this, Read, Read, Seek, [](thandle_t) { return 0; },
        [](thandle_t self) -> toff_t { return static_cast<TiffFile*>(self)->bytes_.size(); },
        nullptr, nullptr, options.get()));
    if (!tiff_) Fail();
  }

  TIFF* get() const { return tiff_.get(); }

  template <class T>
  std::optional<T> Field(std::uint32_t tag) const {
    T value{};
    return LIBTIFF(GetField)(get(), tag, &value) == 1 ? std::optional(value) : std::nullopt;
  }

  [[noreturn]] void Fail(const char* cause = nullptr) const {
    if (reached_end_) RefuseCutShort();
    Refuse("cannot decode this TIFF ({}); copy it again, or save it with 8 or 16 bits a sample",
           cause != nullptr ? cause : error_.data());
  }

 private:
  static tmsize_t Read(thandle_t self, void* to, tmsize_t wanted) {
    auto& file = *static_cast<TiffFile*>(self);
    const std::size_t first = std::min<std::size_t>(file.position_, file.bytes_.size());
    const auto got = static_cast<tmsize_t>(file.bytes_.copy(static_cast<char*>(to), wanted, first));
    file.position_ += got;
    file.reached_end_ = got < wanted;
    return got;
  }

  static toff_t Seek(thandle_t self, toff_t offset, int whence) {
    auto& file = *static_cast<TiffFile*>(self);
    if (whence == SEEK_END) file.position_ = file.bytes_.size();
    return file.position_ = offset + (whence == SEEK_SET ? 0 : file.position_);
  }

  /// Warnings come without a `self`. Returning 1 keeps libtiff from printing.
  static int KeepError(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format,
                       va_list values) {
    if (auto* file = static_cast<TiffFile*>(self)) {
      std::vsnprintf(file->error_.data(), file->error_.size(), format, values);
    }
    return 1;
  }

  std::string_view bytes_;
  toff_t position_ = 0;
  bool reached_end_ = false;
  std::array<char, 256> error_{};
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_;
};

/// Most raw formats are TIFF files whose first image is only a preview.
bool IsCameraRaw(const TiffFile& file, std::string_view bytes) {
  const auto kind = file.Field<std::uint32_t>(TIFFTAG_SUBFILETYPE).value_or(0);
  return (kind & unsigned{FILETYPE_REDUCEDIMAGE}) != 0 || bytes.substr(8).starts_with("CR\2") ||
         file.Field<std::uint8_t*>(TIFFTAG_DNGVERSION);
}

/// Keeps libtiff from multiplying the colours by alpha, and says whether there is any.
bool SeparateAlpha(const TiffFile& file) {
  std::uint16_t count = 0;
  std::uint16_t* kinds = nullptr;
  if (LIBTIFF(GetField)(file.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds) != 1 || count == 0) {
    return false;
  }
  const bool has_alpha = kinds[0] != EXTRASAMPLE_UNSPECIFIED;
  const std::vector<std::uint16_t> applied(count, EXTRASAMPLE_ASSOCALPHA);
  LIBTIFF(SetField)(file.get(), TIFFTAG_EXTRASAMPLES, count, applied.data());
  return has_alpha;
}

Photo ReadPixels(const TiffFile& file) {
  const bool has_alpha = SeparateAlpha(file);
  TIFFRGBAImage reader{};
  std::array<char, 1024> cause{};
  if (LIBTIFF(RGBAImageBegin)(&reader, file.get(), 1, cause.data()) == 0) file.Fail(cause.data());
  const std::unique_ptr<TIFFRGBAImage, void (*)(TIFFRGBAImage*)> end(&reader,
                                                                     LIBTIFF(RGBAImageEnd));
  reader.req_orientation = reader.orientation;  // As stored.
  const bool grey = reader.photometric <= PHOTOMETRIC_MINISBLACK;
  Photo photo{.image = StartImage(reader.width, reader.height,
                                  grey ? PixelFormat::kGrey8 : PixelFormat::kRgb24)};
  const std::size_t pixels = std::size_t{reader.width} * reader.height;
  const auto words = std::make_unique_for_overwrite<std::uint32_t[]>(pixels);
  if (LIBTIFF(RGBAImageGet)(&reader, words.get(), reader.width, reader.height) == 0) file.Fail();
  const int channels = BytesPerPixel(photo.image.format);
  photo.image.bytes.resize(pixels * (channels + (has_alpha ? 1 : 0)));
  std::uint8_t* next = photo.image.bytes.data();
  for (std::size_t i = 0; i < pixels; ++i) {
    for (int c = 0; c < channels; ++c) *next++ = words[i] >> (8 * c);
    if (has_alpha) *next++ = words[i] >> 24U;
  }
  if (has_alpha) SplitAlpha(photo);
  return photo;
}

GpsFields ReadGps(const TiffFile& file, toff_t offset) {
  if (LIBTIFF(ReadGPSDirectory)(file.get(), offset) == 0) return {};
  const auto degrees = [&](std::uint32_t tag) -> std::optional<double> {
    const auto parts = file.Field<const double*>(tag);
    if (!parts) return std::nullopt;
    return (*parts)[0] + (*parts)[1] / 60 + (*parts)[2] / 3600;
  };
  return {.status = file.Field<const char*>(GPSTAG_STATUS).value_or(""),
          .north_or_south = file.Field<const char*>(GPSTAG_LATITUDEREF).value_or(""),
          .east_or_west = file.Field<const char*>(GPSTAG_LONGITUDEREF).value_or(""),
          .latitude_deg = degrees(GPSTAG_LATITUDE),
          .longitude_deg = degrees(GPSTAG_LONGITUDE),
          .altitude_m = file.Field<double>(GPSTAG_ALTITUDE),
          .is_below_sea = file.Field<std::uint8_t>(GPSTAG_ALTITUDEREF) == 1};
}

/// libexif cannot serve, as it reads only the first 64 KiB.
ExifFields ReadExif(const TiffFile& file) {
  ExifFields fields{.make = file.Field<const char*>(TIFFTAG_MAKE).value_or(""),
                    .model = file.Field<const char*>(TIFFTAG_MODEL).value_or(""),
                    .orientation = file.Field<std::uint16_t>(TIFFTAG_ORIENTATION)};
  const auto offset = file.Field<toff_t>(TIFFTAG_EXIFIFD);
  if (const auto gps = file.Field<toff_t>(TIFFTAG_GPSIFD)) fields.gps = ReadGps(file, *gps);
  if (!offset || LIBTIFF(ReadEXIFDirectory)(file.get(), *offset) == 0) return fields;
  fields.film_focal_mm = file.Field<std::uint16_t>(EXIFTAG_FOCALLENGTHIN35MMFILM);
  fields.focal_mm = file.Field<float>(EXIFTAG_FOCALLENGTH);
  fields.pixels_per_unit = file.Field<float>(EXIFTAG_FOCALPLANEXRESOLUTION);
  fields.unit = file.Field<std::uint16_t>(EXIFTAG_FOCALPLANERESOLUTIONUNIT);
  fields.captured_width = file.Field<std::uint32_t>(EXIFTAG_PIXELXDIMENSION);
  fields.captured_height = file.Field<std::uint32_t>(EXIFTAG_PIXELYDIMENSION);
  return fields;
}

}  // namespace

Photo DecodeTiff(std::string_view bytes, Colours /*colours*/) {
  const TiffFile file(bytes);
  if (IsCameraRaw(file, bytes)) {
    Refuse("this is a camera's raw file; develop it, as with `darktable-cli FILE FILE.jpg`");
  }
  Photo photo = ReadPixels(file);
  photo.metadata = Interpret(ReadExif(file), photo.image.width, photo.image.height);
  return photo;
}

}  // namespace rayweld
#else
rayweld::Photo rayweld::DecodeTiff(std::string_view, Colours) { kTiff.RefuseMissing(); }
#endif
