#pragma once

#include <optional>
#include <string>

#include "rayweld/image_io.h"

namespace rayweld {

struct GpsFields {
  std::string status;  ///< "V" if the receiver had no signal.
  std::string north_or_south;
  std::string east_or_west;
  std::optional<double> latitude_deg;
  std::optional<double> longitude_deg;
  std::optional<double> altitude_m;
  /// 0 and 1 are above and below the sea, or in Exif 3.0 the ellipsoid. Its 2 and 3 are the sea's.
  int altitude_reference = 0;
  std::optional<double> horizontal_error_m;
};

/// The EXIF tags that matter, as a file states them.
struct ExifFields {
  std::string make;
  std::string model;
  std::optional<double> orientation;
  std::optional<double> film_focal_mm;  ///< The equivalent on 35 mm film.
  std::optional<double> focal_mm;
  std::optional<double> digital_zoom;     ///< 0 if there was none.
  std::optional<double> pixels_per_unit;  ///< On the sensor.
  std::optional<double> unit;
  std::optional<double> captured_width;
  std::optional<double> captured_height;
  GpsFields gps;
  std::string taken;  ///< As "2024:05:17 14:03:10".
};

/// Nothing for the zeros and other stand-ins that receivers write when they do not know.
std::optional<double> StatedAccuracy(std::optional<double> metres);

/// What is absurd is left out.
PhotoMetadata Interpret(const ExifFields& fields, int width, int height);

}  // namespace rayweld
