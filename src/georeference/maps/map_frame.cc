#include "georeference/maps/map_frame.h"

#include <array>
#include <cmath>

#include "platform/input_file.h"
#include "platform/plain_text.h"

namespace rayweld {
namespace {

void Convert(const Crs& from, std::string_view to, std::span<Vec3d> points) {
  if (from.name == to) return;
  if (from.kind == CrsKind::kLocal || to == "LOCAL") {
    Refuse("a LOCAL grid cannot be converted; give everything in one coordinate system");
  }
  Conversion(from.name, to).Forward(points);
}

std::optional<GpsFix> AsFix(const Vec3d& degrees, double height_unit_m) {
  if (!(std::abs(degrees[0]) <= 360) || !(std::abs(degrees[1]) <= 90)) return std::nullopt;
  return GpsFix{degrees[1], std::remainder(degrees[0], 360), degrees[2] * height_unit_m};
}

}  // namespace

MapFrame::MapFrame(const GpsFix& origin) : origin_(origin) {}

MapFrame::MapFrame(const Crs& crs, const Vec3d& offset)
    : crs_(crs), offset_(offset), scale_(1 / crs.unit_m) {
  if (crs.wkt.empty()) return;
  Vec3d degrees = offset;
  to_wgs84_.emplace(crs.name, kWgs84).Forward({&degrees, 1});
  origin_ = AsFix(degrees, crs.unit_m);
  if (origin_) MeasureGrid();
  if (!origin_ || !std::isfinite(scale_)) {
    Refuse(
        "{:.0f}, {:.0f} lies outside {}; check the coordinate system, and that east comes before "
        "north",
        offset[0], offset[1], Shown(crs.name));
  }
}

// The similarity that is nearest to the projection's derivative. For a conformal one they are
// equal.
void MapFrame::MeasureGrid() {
  constexpr double kStepM = 50;
  std::array<Vec3d, 4> ends{{{kStepM, 0, 0}, {-kStepM, 0, 0}, {0, kStepM, 0}, {0, -kStepM, 0}}};
  ToMap(ends);
  const Vec3d east = (ends[0] - ends[1]) / (2 * kStepM);
  const Vec3d north = (ends[2] - ends[3]) / (2 * kStepM);
  if (Cross(east, north)[2] <= 0) {
    Refuse("{} has left-handed axes, which no model can have; choose another system with --crs",
           Shown(crs_.value().name));
  }
  const double cosine = (east[0] + north[1]) / 2;
  const double sine = (east[1] - north[0]) / 2;
  scale_ = std::hypot(cosine, sine);
  grid_from_true_ = RotationFromVector(Vec3d{0, 0, std::atan2(sine, cosine)});
}

CameraPosition MapFrame::ToLocal(const GpsFix& fix) const {
  CameraPosition local = PositionOf(fix, origin_.value());
  local.position = (grid_from_true_ * Vec3d{local.position}).entries;
  return local;
}

void MapFrame::ToLocal(const Crs& from, std::span<Vec3d> points) const {
  Convert(from, crs_ ? crs_->name : kWgs84, points);
  if (to_wgs84_) to_wgs84_->Forward(points);
  for (Vec3d& point : points) {
    if (!origin_) {
      point[2] *= from.height_unit_m * scale_;
      point = (point - offset_) / scale_;
    } else if (const std::optional<GpsFix> fix = AsFix(point, from.height_unit_m)) {
      point = {ToLocal(*fix).position};
    } else {
      point = {INFINITY, INFINITY, INFINITY};
    }
  }
}

void MapFrame::ToMap(std::span<Vec3d> points) const {
  const double height_unit_m = crs_.value().height_unit_m;
  if (!to_wgs84_) {
    for (Vec3d& point : points) point = scale_ * point + offset_;
    return;
  }
  const Rigid3d earth_from_local =
      Inverse(Rigid3d{grid_from_true_} * ToRigid(LocalFromEarth(origin_.value())));
  for (Vec3d& point : points) {
    const GpsFix fix = FixAt((earth_from_local * point).entries);
    point = {fix.longitude_deg, fix.latitude_deg, fix.altitude_m.value() / height_unit_m};
  }
  to_wgs84_->Backward(points);
}

std::optional<GpsFix> ToFix(const Crs& from, const Vec3d& point) {
  Vec3d degrees = point;
  Convert(from, kWgs84, {&degrees, 1});
  return AsFix(degrees, from.height_unit_m);
}

MapFrame FrameNear(const Crs& crs, const Crs& from, const Vec3d& point) {
  Vec3d offset = point;
  Convert(from, crs.name, {&offset, 1});
  offset[2] *= from.height_unit_m / crs.unit_m;
  for (double& coordinate : offset.entries) coordinate = std::round(coordinate);
  return {crs, offset};
}

std::vector<Vec3d> PointsOnMap(const Model& model, const MapCrs& map) {
  const MapFrame frame(
      map.wkt.empty() ? Crs{.name = map.name, .unit_m = map.unit_m} : ParseCrs(map.name),
      {map.offset});
  std::vector<Vec3d> points;
  points.reserve(model.points.size());
  for (const Point& point : model.points) points.push_back(Vec3d{point.position} / frame.scale());
  frame.ToMap(points);
  return points;
}

}  // namespace rayweld
