#include "georeference/maps/geodesy.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "georeference/similarity.h"

namespace rayweld {
namespace {

constexpr double kEquatorRadiusM = 6378137;
constexpr double kFlattening = 1 / 298.257223563;
constexpr double kEccentricitySquared = kFlattening * (2 - kFlattening);

double PrimeVerticalRadius(double latitude) {
  return kEquatorRadiusM / std::sqrt(1 - kEccentricitySquared * Square(std::sin(latitude)));
}

}  // namespace

std::array<double, 3> EarthCentred(const GpsFix& fix) {
  const double latitude = Radians(fix.latitude_deg);
  const double longitude = Radians(fix.longitude_deg);
  const double height = fix.altitude_m.value_or(0);
  const double normal = PrimeVerticalRadius(latitude);
  const double from_axis = (normal + height) * std::cos(latitude);
  return {from_axis * std::cos(longitude), from_axis * std::sin(longitude),
          (normal * (1 - kEccentricitySquared) + height) * std::sin(latitude)};
}

// Near the surface, one step of Bowring's method ("Transformation from spatial to geographical
// coordinates", 1976) is good to micrometres.
GpsFix FixAt(const std::array<double, 3>& earth_centred) {
  constexpr double kPolarRadiusM = kEquatorRadiusM * (1 - kFlattening);
  const auto [x, y, z] = earth_centred;
  const double from_axis = std::hypot(x, y);
  const double reduced = std::atan2(z * kEquatorRadiusM, from_axis * kPolarRadiusM);
  const double sine = std::sin(reduced);
  const double cosine = std::cos(reduced);
  const double latitude = std::atan2(
      z + kEccentricitySquared / (1 - kEccentricitySquared) * kPolarRadiusM * sine * Square(sine),
      from_axis - kEccentricitySquared * kEquatorRadiusM * cosine * Square(cosine));
  return {.latitude_deg = Degrees(latitude),
          .longitude_deg = Degrees(std::atan2(y, x)),
          .altitude_m = from_axis * std::cos(latitude) + z * std::sin(latitude) -
                        Square(kEquatorRadiusM) / PrimeVerticalRadius(latitude)};
}

Pose LocalFromEarth(const GpsFix& origin) {
  const double latitude = Radians(origin.latitude_deg);
  const double longitude = Radians(origin.longitude_deg);
  const Vec3d east{-std::sin(longitude), std::cos(longitude), 0};
  const Vec3d up{std::cos(latitude) * east[1], -std::cos(latitude) * east[0], std::sin(latitude)};
  return ToPose(Inverse(Rigid3d{FromColumns(east, Cross(up, east), up), {EarthCentred(origin)}}));
}

CameraPosition PositionOf(const GpsFix& fix, const GpsFix& origin) {
  constexpr double kVerticalOverHorizontal = 2;  // All satellites are above.
  GpsFix raised = fix;
  if (!fix.altitude_m) raised.altitude_m = origin.altitude_m;
  CameraPosition result{
      .position = (ToRigid(LocalFromEarth(origin)) * Vec3d{EarthCentred(raised)}).entries,
      .has_height = fix.altitude_m.has_value()};
  if (const auto across = fix.horizontal_accuracy_m) {
    result.deviation = {*across, *across,
                        fix.vertical_accuracy_m.value_or(kVerticalOverHorizontal * *across)};
  }
  return result;
}

bool HaveHeights(std::span<const std::optional<GpsFix>> fixes) {
  return std::ranges::count_if(fixes, [](const auto& fix) { return fix && fix->altitude_m; }) >= 3;
}

std::optional<GpsFix> MostCentral(std::span<const std::optional<GpsFix>> fixes) {
  const bool has_heights = HaveHeights(fixes);
  std::vector<GpsFix> used;
  std::vector<Vec3d> points;
  for (const std::optional<GpsFix>& fix : fixes) {
    if (!fix || (has_heights && !fix->altitude_m)) continue;
    used.push_back(
        {fix->latitude_deg, fix->longitude_deg, has_heights ? fix->altitude_m : std::nullopt});
    points.push_back({EarthCentred(used.back())});
  }
  return used.empty() ? std::nullopt : std::optional(used[MostCentral(points)]);
}

}  // namespace rayweld
