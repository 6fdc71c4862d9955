// GeoTIFF 1.1 (OGC 19-008), uncompressed and north up.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "math/matrix.h"

namespace rayweld {

struct MapRaster {
  int width = 0;
  int height = 0;
  Vec2d corner{};  ///< East and north of the top-left pixel's outer corner.
  double pixel_size = 1;
  int epsg = 0;  ///< Of its projection, or 0.
};

inline constexpr float kNoHeight = -9999;

void WriteHeightMap(const std::filesystem::path& path, const MapRaster& raster,
                    std::span<const float> heights);
void WriteOrthophoto(const std::filesystem::path& path, const MapRaster& raster,
                     std::span<const std::array<std::uint8_t, 4>> rgba);

/// For NAME.tif.aux.xml, from which GDAL takes a system that has no EPSG code.
std::string GdalSidecar(std::string_view wkt);

}  // namespace rayweld
