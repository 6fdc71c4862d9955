// What a photo's XMP packet adds to its EXIF: Google's Photo Sphere properties, and those of
// drones.
#pragma once

#include <string_view>

#include "rayweld/image_io.h"

namespace rayweld {

/// `metadata` holds what EXIF says. What is damaged or absurd is left out.
void AddXmp(std::string_view packet, int width, int height, PhotoMetadata& metadata);

}  // namespace rayweld
