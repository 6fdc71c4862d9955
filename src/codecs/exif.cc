#include "codecs/exif.h"

#include <libexif/exif-data.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstring>
#include <iomanip>
#include <memory>
#include <new>
#include <sstream>

#include "codecs/codecs.h"

namespace rayweld {
namespace {

constexpr double kFilmDiagonalMm = 43.27;
constexpr int kHorizontalErrorTag = 0x1F;  // GPSHPositioningError.

class Tags {
 public:
  explicit Tags(std::string_view block) : data_(exif_data_new(), exif_data_unref) {
    if (!data_) throw std::bad_alloc();
    // By default libexif invents the tags that the standard requires.
    exif_data_unset_option(data_.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    const std::string mark("Exif\0\0", 6);
    const std::string marked = (block.starts_with(mark) ? "" : mark) + std::string(block);
    exif_data_load_data(data_.get(), reinterpret_cast<const unsigned char*>(marked.data()),
                        marked.size());
  }

  std::string Text(ExifTag tag) const { return TextOf(Find(tag)); }

  std::optional<double> Number(ExifTag tag) const {
    const ExifEntry* entry = Find(tag);
    if (entry == nullptr || entry->size < exif_format_get_size(entry->format)) return std::nullopt;
    const ExifByteOrder order = exif_data_get_byte_order(data_.get());
    double value = 0;
    if (entry->format == EXIF_FORMAT_SHORT) value = exif_get_short(entry->data, order);
    if (entry->format == EXIF_FORMAT_LONG) value = exif_get_long(entry->data, order);
    if (entry->format == EXIF_FORMAT_RATIONAL) {
      const ExifRational ratio = exif_get_rational(entry->data, order);
      if (ratio.denominator > 0) value = static_cast<double>(ratio.numerator) / ratio.denominator;
    }
    if (entry->format == EXIF_FORMAT_DOUBLE) {  // What Pillow makes of a Python float.
      const std::uint64_t first = exif_get_long(entry->data, order);
      const std::uint64_t second = exif_get_long(entry->data + 4, order);
      const bool is_big_endian = order == EXIF_BYTE_ORDER_MOTOROLA;
      value = std::bit_cast<double>(is_big_endian ? first << 32U | second : second << 32U | first);
    }
    return value >= 0 ? value : 0;
  }

  GpsFields Gps() const {
    const auto find = [&](int tag) {
      return exif_content_get_entry(data_->ifd[EXIF_IFD_GPS], static_cast<ExifTag>(tag));
    };
    const ExifEntry* side = find(EXIF_TAG_GPS_ALTITUDE_REF);
    return {.status = TextOf(find(EXIF_TAG_GPS_STATUS)),
            .north_or_south = TextOf(find(EXIF_TAG_GPS_LATITUDE_REF)),
            .east_or_west = TextOf(find(EXIF_TAG_GPS_LONGITUDE_REF)),
            .latitude_deg = Sexagesimal(find(EXIF_TAG_GPS_LATITUDE)),
            .longitude_deg = Sexagesimal(find(EXIF_TAG_GPS_LONGITUDE)),
            .altitude_m = Sexagesimal(find(EXIF_TAG_GPS_ALTITUDE)),
            .altitude_reference = side != nullptr && side->data != nullptr ? side->data[0] : 0,
            .horizontal_error_m = Sexagesimal(find(kHorizontalErrorTag))};
  }

 private:
  static std::string TextOf(const ExifEntry* entry) {
    if (entry == nullptr || entry->data == nullptr || entry->format != EXIF_FORMAT_ASCII) return {};
    const auto* first = reinterpret_cast<const char*>(entry->data);
    std::string text(first, strnlen(first, entry->size));
    text.erase(text.find_last_not_of(' ') + 1);
    return text;
  }

  /// Up to three fractions, each worth a sixtieth of the one before. Unused ones may be 0/0.
  std::optional<double> Sexagesimal(const ExifEntry* entry) const {
    if (entry == nullptr || entry->data == nullptr) return std::nullopt;
    const bool is_signed = entry->format == EXIF_FORMAT_SRATIONAL;
    if (!is_signed && entry->format != EXIF_FORMAT_RATIONAL) return std::nullopt;
    std::optional<double> sum;
    for (unsigned i = 0; i < std::min(3U, entry->size / 8); ++i) {
      const auto [above, below] =
          exif_get_rational(entry->data + 8 * i, exif_data_get_byte_order(data_.get()));
      if (below == 0) break;
      const double numerator = is_signed ? 1.0 * static_cast<ExifSLong>(above) : above;
      sum = sum.value_or(0) + numerator / below / std::pow(60, i);
    }
    return sum;
  }

  /// The thumbnail's directory, which has an orientation of its own, is not searched.
  const ExifEntry* Find(ExifTag tag) const {
    for (const ExifIfd directory : {EXIF_IFD_0, EXIF_IFD_EXIF}) {
      const ExifEntry* entry = exif_content_get_entry(data_->ifd[directory], tag);
      if (entry != nullptr && entry->data != nullptr) return entry;
    }
    return nullptr;
  }

  std::unique_ptr<ExifData, void (*)(ExifData*)> data_;
};

// Cameras write 0 for "unknown", which gives a focal length that is dropped as absurd.
double FocalFromFilmEquivalent(const ExifFields& fields, int width, int height) {
  return fields.film_focal_mm.value_or(0) / kFilmDiagonalMm * std::hypot(width, height);
}

double FocalFromSensorPitch(const ExifFields& fields, int width, int height) {
  constexpr std::array kUnitMm{25.4, 25.4, 25.4, 10.0, 1.0, 0.001};  // For the codes 0 to 5.
  const double unit = fields.unit.value_or(0);
  if (unit >= kUnitMm.size()) return 0;
  // The resolution describes the photo as it was taken. Long sides are compared, in case the
  // pixels have been turned upright since.
  const double captured_px =
      std::max(fields.captured_width.value_or(0), fields.captured_height.value_or(0));
  const double resize = captured_px > 0 ? std::max(width, height) / captured_px : 1;
  return fields.focal_mm.value_or(0) * fields.pixels_per_unit.value_or(0) /
         kUnitMm.at(static_cast<int>(unit)) * resize;
}

// The standard leaves open whether a focal length includes the digital zoom, and makers differ:
//
//   camera             equivalent  DigitalZoomRatio  the lens alone
//   iPhone 6           70 mm       2.42              29 mm
//   Pixel Fold         49 mm       2.5               25 mm
//   a Galaxy's tele    69 mm       3                 69 mm; the ratio is to the main lens
//   a Galaxy's main    23 mm       3.68              23 mm
//
// Only the last needs the ratio. It shows in that dividing by it gives a lens that is too wide.
double UncountedZoom(const ExifFields& fields, double focal_px, int width, int height) {
  constexpr double kWidestMainLensMm = 19;  // Just below the Pixel's 49 / 2.5.
  constexpr double kMostZoom = 50;          // Beyond this, the tag may be a percentage.
  const double zoom = fields.digital_zoom.value_or(1);
  // Apple always counts it, also on lenses that are wider than that.
  if (zoom <= 1 || zoom > kMostZoom || fields.make == "Apple") return 1;
  const double film_focal_mm = focal_px / std::hypot(width, height) * kFilmDiagonalMm;
  return film_focal_mm / zoom < kWidestMainLensMm ? zoom : 1;
}

// A camera without a signal writes zeros, or marks the fix as void.
std::optional<GpsFix> FixOf(const GpsFields& gps) {
  if (!gps.latitude_deg || !gps.longitude_deg || gps.status == "V") return std::nullopt;
  const auto with_sign = [](double value, bool negative) {
    return negative ? -std::abs(value) : value;
  };
  GpsFix fix{.latitude_deg = with_sign(*gps.latitude_deg, gps.north_or_south.starts_with('S')),
             .longitude_deg = with_sign(*gps.longitude_deg, gps.east_or_west.starts_with('W')),
             .horizontal_accuracy_m = StatedAccuracy(gps.horizontal_error_m)};
  // Some writers leave out the letter and sign the angle.
  const auto has_side = [](const std::string& letter, std::string_view letters, double degrees) {
    return degrees < 0 || (!letter.empty() && letters.find(letter[0]) != std::string::npos);
  };
  fix.is_hemisphere_known = has_side(gps.north_or_south, "NS", fix.latitude_deg) &&
                            has_side(gps.east_or_west, "EW", fix.longitude_deg);
  const bool is_on_earth = std::abs(fix.latitude_deg) <= 90 && std::abs(fix.longitude_deg) <= 180;
  if (!is_on_earth || (fix.latitude_deg == 0 && fix.longitude_deg == 0)) return std::nullopt;
  const bool is_below = gps.altitude_reference == 1 || gps.altitude_reference == 3;
  if (gps.altitude_m) fix.altitude_m = with_sign(*gps.altitude_m, is_below);
  return fix;
}

// A camera whose clock is not set writes blanks or zeros.
std::optional<double> SecondsOf(const std::string& text) {
  std::tm time{};
  if (!(std::istringstream(text) >> std::get_time(&time, "%Y:%m:%d %H:%M:%S"))) return std::nullopt;
  const std::chrono::sys_days day =
      std::chrono::year(1900 + time.tm_year) / (time.tm_mon + 1) / time.tm_mday;
  return std::chrono::duration<double>(day.time_since_epoch()).count() +
         (time.tm_hour * 60 + time.tm_min) * 60 + time.tm_sec;
}

}  // namespace

std::optional<double> StatedAccuracy(std::optional<double> metres) {
  constexpr double kMostM = 10'000;
  return metres > 0 && metres <= kMostM ? metres : std::nullopt;
}

PhotoMetadata Interpret(const ExifFields& fields, int width, int height) {
  PhotoMetadata metadata{.make = fields.make,
                         .model = fields.model,
                         .gps = FixOf(fields.gps),
                         .taken_s = SecondsOf(fields.taken)};
  const double orientation = fields.orientation.value_or(1);
  if (orientation >= 1 && orientation <= 8) metadata.orientation = static_cast<int>(orientation);

  // From a fisheye to a 3600 mm telephoto.
  const double long_side = std::max(width, height);
  for (const double focal_px : {FocalFromFilmEquivalent(fields, width, height),
                                FocalFromSensorPitch(fields, width, height)}) {
    if (focal_px > 0.1 * long_side && focal_px < 100 * long_side) {
      metadata.focal_px = focal_px * UncountedZoom(fields, focal_px, width, height);
      break;
    }
  }
  return metadata;
}

PhotoMetadata ParseExif(std::string_view block, int width, int height) {
  const Tags tags(block);
  return Interpret({.make = tags.Text(EXIF_TAG_MAKE),
                    .model = tags.Text(EXIF_TAG_MODEL),
                    .orientation = tags.Number(EXIF_TAG_ORIENTATION),
                    .film_focal_mm = tags.Number(EXIF_TAG_FOCAL_LENGTH_IN_35MM_FILM),
                    .focal_mm = tags.Number(EXIF_TAG_FOCAL_LENGTH),
                    .digital_zoom = tags.Number(EXIF_TAG_DIGITAL_ZOOM_RATIO),
                    .pixels_per_unit = tags.Number(EXIF_TAG_FOCAL_PLANE_X_RESOLUTION),
                    .unit = tags.Number(EXIF_TAG_FOCAL_PLANE_RESOLUTION_UNIT),
                    .captured_width = tags.Number(EXIF_TAG_PIXEL_X_DIMENSION),
                    .captured_height = tags.Number(EXIF_TAG_PIXEL_Y_DIMENSION),
                    .gps = tags.Gps(),
                    .taken = tags.Text(EXIF_TAG_DATE_TIME_ORIGINAL)},
                   width, height);
}

}  // namespace rayweld
