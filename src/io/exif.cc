#include <libexif/exif-data.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <new>

#include "io/codecs.h"

namespace rayweld {
namespace {

class Tags {
 public:
  explicit Tags(std::string_view block) : data_(exif_data_new(), exif_data_unref) {
    if (!data_) throw std::bad_alloc();
    // By default libexif invents the tags that the standard requires.
    exif_data_unset_option(data_.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    const std::string marked = std::string("Exif\0\0", 6).append(block);
    exif_data_load_data(data_.get(), reinterpret_cast<const unsigned char*>(marked.data()),
                        marked.size());
  }

  std::string Text(ExifTag tag) const {
    const ExifEntry* entry = Find(tag);
    if (entry == nullptr || entry->format != EXIF_FORMAT_ASCII) return {};
    const auto* first = reinterpret_cast<const char*>(entry->data);
    std::string text(first, strnlen(first, entry->size));
    text.erase(text.find_last_not_of(' ') + 1);
    return text;
  }

  /// Cameras write 0 for "unknown", so only a positive value counts.
  std::optional<double> Positive(ExifTag tag) const {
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
    return value > 0 ? std::optional(value) : std::nullopt;
  }

 private:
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

std::optional<double> FocalFromFilmEquivalent(const Tags& tags, int width, int height) {
  constexpr double kFilmDiagonalMm = 43.27;
  const auto film_mm = tags.Positive(EXIF_TAG_FOCAL_LENGTH_IN_35MM_FILM);
  if (!film_mm) return std::nullopt;
  return *film_mm / kFilmDiagonalMm * std::hypot(width, height);
}

std::optional<double> FocalFromSensorPitch(const Tags& tags, int width, int height) {
  const auto focal_mm = tags.Positive(EXIF_TAG_FOCAL_LENGTH);
  const auto pixels_per_unit = tags.Positive(EXIF_TAG_FOCAL_PLANE_X_RESOLUTION);
  constexpr std::array kUnitMm{25.4, 25.4, 10.0, 1.0, 0.001};  // For the codes 1 to 5.
  const double unit = tags.Positive(EXIF_TAG_FOCAL_PLANE_RESOLUTION_UNIT).value_or(2);
  if (!focal_mm || !pixels_per_unit || unit < 1 || unit > kUnitMm.size()) return std::nullopt;
  // The resolution describes the photo as it was taken. Long sides are compared, in case the
  // pixels have been turned upright since.
  const double captured_px = std::max(tags.Positive(EXIF_TAG_PIXEL_X_DIMENSION).value_or(0),
                                      tags.Positive(EXIF_TAG_PIXEL_Y_DIMENSION).value_or(0));
  const double resize = captured_px > 0 ? std::max(width, height) / captured_px : 1;
  return *focal_mm * *pixels_per_unit / kUnitMm.at(static_cast<int>(unit) - 1) * resize;
}

}  // namespace

PhotoMetadata ParseExif(std::string_view block, int width, int height) {
  const Tags tags(block);
  PhotoMetadata metadata{.make = tags.Text(EXIF_TAG_MAKE), .model = tags.Text(EXIF_TAG_MODEL)};
  const double orientation = tags.Positive(EXIF_TAG_ORIENTATION).value_or(1);
  if (orientation >= 1 && orientation <= 8) metadata.orientation = static_cast<int>(orientation);

  // From a fisheye to a 3600 mm telephoto.
  const double long_side = std::max(width, height);
  for (const auto focal_px :
       {FocalFromFilmEquivalent(tags, width, height), FocalFromSensorPitch(tags, width, height)}) {
    if (focal_px && *focal_px > 0.1 * long_side && *focal_px < 100 * long_side) {
      metadata.focal_px = focal_px;
      break;
    }
  }
  return metadata;
}

}  // namespace rayweld
