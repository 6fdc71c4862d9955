#include "codecs/by_format/optional_codec.h"
#include "codecs/codecs.h"

#if RAYWELD_WITH_TIFF
#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <exception>
#include <memory>
#include <span>

#include "codecs/exif.h"
#include "codecs/xmp.h"

#define LIBTIFF(name) RAYWELD_IMPORT(kTiff, TIFF##name)

namespace rayweld {
namespace {

/// The most that libtiff may allocate at once, as it does for a strip or a tile of the stated size.
std::size_t MostPieceBytes(const InputFile& input) {
  constexpr std::size_t kMaxRatio = 3000;  // LZW, the densest of the usual schemes, shrinks less.
  constexpr std::size_t kAllowanceBytes = 64'000'000;
  return kMaxRatio * input.size() + kAllowanceBytes;
}

class TiffFile {
 public:
  explicit TiffFile(const InputFile& input) : input_(input), tiff_(nullptr, LIBTIFF(Close)) {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(
        LIBTIFF(OpenOptionsAlloc)(), LIBTIFF(OpenOptionsFree));
    LIBTIFF(OpenOptionsSetErrorHandlerExtR)(options.get(), KeepError, this);
    LIBTIFF(OpenOptionsSetWarningHandlerExtR)(options.get(), KeepError, nullptr);
    LIBTIFF(OpenOptionsSetMaxSingleMemAlloc)(options.get(), MostPieceBytes(input));
    tiff_.reset(LIBTIFF(ClientOpenExt)(
        "image", "rm", this, Read, Read, Seek, [](thandle_t) { return 0; },
        [](thandle_t self) -> toff_t { return static_cast<TiffFile*>(self)->input_.size(); },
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
    if (failure_) std::rethrow_exception(failure_);
    if (reached_end_) RefuseCutShort();
    Refuse("cannot decode this TIFF ({}); copy it again, or save it with 8 or 16 bits a sample",
           cause != nullptr ? cause : error_.data());
  }

 private:
  static tmsize_t Read(thandle_t self, void* to, tmsize_t wanted) {
    auto& file = *static_cast<TiffFile*>(self);
    tmsize_t got = 0;
    try {
      got = file.input_.Read(file.position_, wanted).copy(static_cast<char*>(to), wanted);
    } catch (...) {
      file.failure_ = std::current_exception();
    }
    file.position_ += got;
    file.reached_end_ = got < wanted;
    return got;
  }

  static toff_t Seek(thandle_t self, toff_t offset, int whence) {
    auto& file = *static_cast<TiffFile*>(self);
    if (whence == SEEK_END) file.position_ = file.input_.size();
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

  const InputFile& input_;
  std::exception_ptr failure_;  ///< It cannot pass through libtiff.
  toff_t position_ = 0;
  bool reached_end_ = false;
  std::array<char, 256> error_{};
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_;
};

/// Most raw formats are TIFF files whose first image is only a preview.
bool IsCameraRaw(const TiffFile& file, const InputFile& input) {
  const auto kind = file.Field<std::uint32_t>(TIFFTAG_SUBFILETYPE).value_or(0);
  return (kind & unsigned{FILETYPE_REDUCEDIMAGE}) != 0 || input.Read(8, 3) == "CR\2" ||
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

/// The rows to decode at once: whole strips or tiles, of about a megapixel if they are small.
std::uint32_t BandRows(const TiffFile& file, const HostImage& image) {
  const std::uint32_t height = image.height;
  const std::uint32_t unit =
      std::clamp(file.Field<std::uint32_t>(TIFFTAG_TILELENGTH)
                     .value_or(file.Field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP).value_or(height)),
                 1U, height);
  return unit * std::max(1U, 1'000'000 / (unit * image.width));
}

bool IsTooShort(const TiffFile& file, const InputFile& input) {
  TIFF* tiff = file.get();
  const bool is_tiled = LIBTIFF(IsTiled)(tiff) != 0;
  const auto pieces = is_tiled ? LIBTIFF(NumberOfTiles)(tiff) : LIBTIFF(NumberOfStrips)(tiff);
  const auto piece_bytes = is_tiled ? LIBTIFF(TileSize64)(tiff) : LIBTIFF(StripSize64)(tiff);
  return piece_bytes > MostPieceBytes(input) ||
         LIBTIFF(GetStrileOffset)(tiff, pieces - 1) >= input.size();
}

Photo ReadPixels(const TiffFile& file, const InputFile& input) {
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
  if (IsTooShort(file, input)) RefuseCutShort();
  const std::size_t channels = BytesPerPixel(photo.image.format);
  const std::size_t row_bytes = (channels + (has_alpha ? 1 : 0)) * reader.width;
  ReserveRows(photo.image, row_bytes, input);
  const std::uint32_t band = std::min(BandRows(file, photo.image), reader.height);
  const auto words =
      std::make_unique_for_overwrite<std::uint32_t[]>(std::size_t{band} * reader.width);
  for (std::uint32_t top = 0; top < reader.height; top += band) {
    const std::uint32_t rows = std::min(band, reader.height - top);
    reader.row_offset = static_cast<int>(top);
    if (LIBTIFF(RGBAImageGet)(&reader, words.get(), reader.width, rows) == 0) file.Fail();
    photo.image.bytes.resize(row_bytes * (top + rows));
    std::uint8_t* next = &photo.image.bytes[row_bytes * top];
    for (const std::uint32_t word : std::span(words.get(), std::size_t{rows} * reader.width)) {
      for (std::size_t c = 0; c < channels; ++c) *next++ = word >> (8 * c);
      if (has_alpha) *next++ = word >> 24U;
    }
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
          .altitude_reference = file.Field<std::uint8_t>(GPSTAG_ALTITUDEREF).value_or(0),
          .horizontal_error_m = file.Field<double>(GPSTAG_GPSHPOSITIONINGERROR)};
}

std::string ReadXmp(const TiffFile& file) {
  std::uint32_t size = 0;
  const char* packet = nullptr;
  if (LIBTIFF(GetField)(file.get(), TIFFTAG_XMLPACKET, &size, &packet) != 1) return {};
  return {packet, size};
}

/// libexif cannot serve, as it reads only the first 64 KiB.
ExifFields ReadExif(const TiffFile& file) {
  ExifFields fields{.make = file.Field<const char*>(TIFFTAG_MAKE).value_or(""),
                    .model = file.Field<const char*>(TIFFTAG_MODEL).value_or(""),
                    .orientation = file.Field<std::uint16_t>(TIFFTAG_ORIENTATION)};
  const auto offset = file.Field<toff_t>(TIFFTAG_EXIFIFD);
  if (const auto gps = file.Field<toff_t>(TIFFTAG_GPSIFD)) fields.gps = ReadGps(file, *gps);
  if (!offset || LIBTIFF(ReadEXIFDirectory)(file.get(), *offset) == 0) return fields;
  fields.taken = file.Field<const char*>(EXIFTAG_DATETIMEORIGINAL).value_or("");
  fields.film_focal_mm = file.Field<std::uint16_t>(EXIFTAG_FOCALLENGTHIN35MMFILM);
  fields.focal_mm = file.Field<float>(EXIFTAG_FOCALLENGTH);
  fields.digital_zoom = file.Field<float>(EXIFTAG_DIGITALZOOMRATIO);
  fields.pixels_per_unit = file.Field<float>(EXIFTAG_FOCALPLANEXRESOLUTION);
  fields.unit = file.Field<std::uint16_t>(EXIFTAG_FOCALPLANERESOLUTIONUNIT);
  fields.captured_width = file.Field<std::uint32_t>(EXIFTAG_PIXELXDIMENSION);
  fields.captured_height = file.Field<std::uint32_t>(EXIFTAG_PIXELYDIMENSION);
  return fields;
}

}  // namespace

Photo DecodeTiff(const InputFile& file, Colours /*colours*/) {
  const TiffFile tiff(file);
  if (IsCameraRaw(tiff, file)) {
    Refuse("this is a camera's raw file; develop it, as with `darktable-cli FILE FILE.jpg`");
  }
  Photo photo = ReadPixels(tiff, file);
  const std::string xmp = ReadXmp(tiff);  // Before ReadExif leaves the image's directory.
  photo.metadata = Interpret(ReadExif(tiff), photo.image.width, photo.image.height);
  AddXmp(xmp, photo.image.width, photo.image.height, photo.metadata);
  return photo;
}

}  // namespace rayweld
#else
rayweld::Photo rayweld::DecodeTiff(const InputFile&, Colours) { kTiff.RefuseMissing(); }
#endif
