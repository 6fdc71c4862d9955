// Tells a 360° panorama from its pixels alone.
#pragma once

#include "rayweld/image.h"

namespace rayweld {

/// Whether a picture is twice as wide as high, but for rounding.
constexpr bool HasPanoramaShape(int width, int height) {
  return height >= 32 && width >= 2 * height - 2 && width <= 2 * height + 2;
}

/// Whether a kGrey8 or kRgb24 picture on the host has that shape and closes into a sphere: its
/// left edge continues its right one, and its first or last row shows one spot. A blank or
/// badly stitched seam proves nothing, so some panoramas fail.
bool ClosesIntoSphere(const ImageView& picture);

/// Whether it has that shape and shows two fisheyes' circles on black, as before stitching.
bool ShowsTwoCircles(const ImageView& picture);

}  // namespace rayweld
