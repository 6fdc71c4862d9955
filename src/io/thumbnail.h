#pragma once

#include <string>

#include "rayweld/image_io.h"

namespace rayweld {

/// The bytes of a small, upright JPEG file of the photo.
std::string ThumbnailJpeg(const Photo& photo, int max_side_px);

}  // namespace rayweld
