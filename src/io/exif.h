#pragma once

#include <optional>
#include <string>

#include "rayweld/image_io.h"

namespace rayweld {

/// The EXIF tags that matter, as a file states them.
struct ExifFields {
  std::string make;
  std::string model;
  std::optional<double> orientation;
  std::optional<double> film_focal_mm;  ///< The equivalent on 35 mm film.
  std::optional<double> focal_mm;
  std::optional<double> pixels_per_unit;  ///< On the sensor.
  std::optional<double> unit;
  std::optional<double> captured_width;
  std::optional<double> captured_height;
};

/// What is absurd is left out.
PhotoMetadata Interpret(const ExifFields& fields, int width, int height);

}  // namespace rayweld
