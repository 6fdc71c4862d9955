#include "export/dense/map_products.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "formats/geotiff.h"
#include "formats/las.h"
#include "georeference/maps/map_frame.h"
#include "math/rank.h"

namespace rayweld {
namespace {

using Rgba = std::array<std::uint8_t, 4>;

/// Moves points that are east, north and up from `origin` onto its UTM zone, by way of the
/// projection that touches the Earth there.
MapCrs MoveToUtm(const Model& model, const GpsFix& origin, std::vector<Vec3d>& places) {
  const Crs touching = ParseCrs(fmt::format("+proj=tmerc +lat_0={} +lon_0={} +k=1 +datum=WGS84",
                                            origin.latitude_deg, origin.longitude_deg));
  const Crs zone = ParseCrs(UtmZoneOf(origin));
  std::array middle{Vec3d{0, 0, origin.altitude_m.value_or(0)}};
  places = PointsOnMap(model, {touching.name, middle[0].entries, 1, touching.wkt});
  const Conversion conversion(touching.name, zone.name);
  conversion.Forward(places);
  conversion.Forward(middle);
  return {zone.name, {std::round(middle[0][0]), std::round(middle[0][1]), 0}, 1, zone.wkt};
}

/// Around all but the strays, with pixels as large as the usual point.
MapRaster FitRaster(const PointCloud& cloud, std::span<const Vec3d> places, const MapCrs& map) {
  constexpr double kPixelsPerPoint = 8;  // At most, which bounds the files.
  constexpr double kMostPixels = 4e8;
  std::array<std::vector<double>, 3> columns;
  for (std::size_t i = 0; i < places.size(); i += 1 + places.size() / 100'000) {
    if (!std::isfinite(Norm(places[i]))) continue;
    columns[0].push_back(places[i][0]);
    columns[1].push_back(places[i][1]);
    columns[2].push_back(cloud.points[i].size);
  }
  if (columns[0].empty()) return {};
  const std::size_t strays = columns[0].size() / 5000;
  const auto end = [&](int axis, bool is_high) {
    return Ranked(columns[axis], is_high ? columns[axis].size() - 1 - strays : strays);
  };
  const Vec2d corner{end(0, false), end(1, true)};
  const Vec2d sides{end(0, true) - corner[0], corner[1] - end(1, false)};
  const double most = std::min(kMostPixels, kPixelsPerPoint * static_cast<double>(places.size()));
  const double pixel =
      std::max({Median(columns[2]), std::sqrt(sides[0] * sides[1] / most), Norm(sides) / 1e5});
  const bool has_code = map.name.starts_with("EPSG:") && !map.wkt.empty();
  const auto code = has_code ? std::strtol(map.name.c_str() + 5, nullptr, 10) : 0;
  constexpr int kUserDefined = 32767;  // GeoTIFF's codes end here.
  return {1 + static_cast<int>(sides[0] / pixel), 1 + static_cast<int>(sides[1] / pixel), corner,
          pixel, code < kUserDefined ? static_cast<int>(code) : 0};
}

/// The view from above. A point is a disc, and each pixel takes the nearest point of the highest
/// surface over it.
void StageRasters(const PointCloud& cloud, std::span<const Vec3d> places, const MapCrs& map,
                  StagedFolder& out) {
  constexpr double kRadiusInSizes = 1.5;
  constexpr double kMostRadiusPx = 6;
  constexpr double kSteepestRise = 3;  // By which a further point must be higher to win.
  const MapRaster raster = FitRaster(cloud, places, map);
  if (raster.width == 0) return;
  const std::size_t count = static_cast<std::size_t>(raster.width) * raster.height;
  std::vector<double> tops(count, -HUGE_VAL);
  std::vector<float> heights(count, kNoHeight);
  std::vector<Rgba> colours(count);
  for (std::size_t i = 0; i < places.size(); ++i) {
    const DensePoint& point = cloud.points[i];
    const Vec2d at{(places[i][0] - raster.corner[0]) / raster.pixel_size - 0.5,
                   (raster.corner[1] - places[i][1]) / raster.pixel_size - 0.5};
    const double radius =
        std::clamp(kRadiusInSizes * point.size / raster.pixel_size, 1.0, kMostRadiusPx);
    if (!(Norm(at) < raster.width + raster.height)) continue;
    for (int y = std::max<int>(0, std::ceil(at[1] - radius));
         y <= at[1] + radius && y < raster.height; ++y) {
      for (int x = std::max<int>(0, std::ceil(at[0] - radius));
           x <= at[0] + radius && x < raster.width; ++x) {
        const double apart = Norm(Vec2d{x - at[0], y - at[1]});
        const double top = places[i][2] - kSteepestRise * apart * raster.pixel_size;
        const std::size_t pixel = static_cast<std::size_t>(y) * raster.width + x;
        if (apart > radius || !(top > tops[pixel])) continue;
        tops[pixel] = top;
        heights[pixel] = static_cast<float>(places[i][2]);
        colours[pixel] = {point.colour[0], point.colour[1], point.colour[2], 255};
      }
    }
  }
  WriteHeightMap(out.Stage("height.tif"), raster, heights);
  WriteOrthophoto(out.Stage("ortho.tif"), raster, colours);
  if (raster.epsg != 0 || map.wkt.empty()) return;
  for (const char* name : {"height.tif.aux.xml", "ortho.tif.aux.xml"})
    WriteWholeFile(out.Stage(name), GdalSidecar(map.wkt));
}

}  // namespace

std::optional<std::string> StageMapProducts(const PointCloud& cloud, const Georeference& fit,
                                            StagedFolder& out) {
  if (!fit.crs && !HasProj())
    return fmt::format("fused.las, height.tif and ortho.tif need PROJ; {}", kInstallProj);
  Model model;
  model.points.reserve(cloud.points.size());
  for (const DensePoint& point : cloud.points)
    model.points.push_back(
        {.position = (Cast<double>(Vec3f{point.position}) + Vec3d{cloud.origin}).entries,
         .colour = point.colour});
  std::vector<Vec3d> places;
  if (fit.crs) places = PointsOnMap(model, *fit.crs);
  const MapCrs map = fit.crs ? *fit.crs : MoveToUtm(model, fit.origin, places);
  WriteLas(out.Stage("fused.las"), places, model.points, {map.offset}, map.wkt);
  StageRasters(cloud, places, map, out);
  return std::nullopt;
}

}  // namespace rayweld
