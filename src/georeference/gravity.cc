#include "georeference/gravity.h"

#include <algorithm>
#include <complex>

#include "base/require.h"
#include "georeference/similarity.h"
#include "math/factor.h"
#include "runtime/backend.h"
#include "sfm/orientation.h"

namespace rayweld {
namespace {

/// A gimbal levels itself to a fraction of this, but its camera is mounted only so well.
constexpr double kGimbalDeviation = Radians(1);
/// The scene's own is about this far from the truth of surveyed and rendered captures.
constexpr double kSceneDeviation = Radians(1.5);

std::optional<Vec3d> GimbalDown(const Model& model, std::span<const PhotoMetadata> photos) {
  constexpr double kMostDisagreement = Radians(5);
  constexpr double kSteepDeg = 80;
  constexpr double kMostRollDeg = 20;
  std::vector<Vec3d> downs;
  for (std::size_t i = 0; i < photos.size(); ++i) {
    const std::optional<GimbalAngles>& gimbal = photos[i].gimbal;
    // Models differ in what a roll of 90 or 180 degrees means, but not when they look down.
    if (!gimbal || (std::abs(gimbal->pitch_deg) < kSteepDeg &&
                    (std::abs(gimbal->roll_deg) > kMostRollDeg || photos[i].orientation != 1))) {
      continue;
    }
    const double pitch = Radians(gimbal->pitch_deg);
    const double roll = Radians(gimbal->roll_deg);
    downs.push_back(Transpose(ToRigid(model.views[i].camera_from_world).rotation) *
                    Vec3d{std::sin(roll) * std::cos(pitch), std::cos(roll) * std::cos(pitch),
                          -std::sin(pitch)});
  }
  if (downs.size() < 3) return std::nullopt;
  const Vec3d median = downs[MostCentral(downs)];
  const std::size_t wrong = std::erase_if(
      downs, [&](const Vec3d& down) { return AngleBetween(down, median) > kMostDisagreement; });
  if (2 * wrong > downs.size()) return std::nullopt;
  Vec3d sum{};
  for (const Vec3d& down : downs) sum += down;
  return Normalized(sum);
}

/// Walls at right angles have one bearing, once that is taken four times.
std::optional<Vec3d> AlongWalls(const SceneDirections& scene) {
  constexpr double kMostLeanSine = 0.2;
  constexpr double kLeastWalls = 10;       // Patches that agree.
  constexpr double kLeastAgreement = 0.3;  // The length of their mean; a round tower has 0.
  constexpr double kSpread = Radians(4 * 10);
  const Vec3d side = scene.right - Dot(scene.right, scene.down) * scene.down;
  const Vec3d x = Norm(side) > 0 ? Normalized(side) : AnyPerpendicular(scene.down);
  const Vec3d y = Cross(scene.down, x);
  std::vector<std::complex<double>> bearings;
  std::complex<double> sum;
  for (const Vec3d& normal : scene.normals) {
    if (std::abs(Dot(normal, scene.down)) > kMostLeanSine) continue;
    sum += bearings.emplace_back(std::polar(1.0, 4 * std::atan2(Dot(normal, y), Dot(normal, x))));
  }
  if (std::abs(sum) < std::max(kLeastWalls, kLeastAgreement * static_cast<double>(bearings.size())))
    return std::nullopt;
  std::complex<double> near;
  for (const std::complex<double>& bearing : bearings) {
    if (std::abs(std::arg(bearing / sum)) < kSpread) near += bearing;
  }
  return std::cos(std::arg(near) / 4) * x + std::sin(std::arg(near) / 4) * y;
}

void RequireOneForEachView(const Model& model, std::span<const PhotoMetadata> photos) {
  Require(!model.views.empty(), "the model has no views; pass one with placed photos");
  Require(photos.empty() || photos.size() == model.views.size(),
          "there is metadata of {} photos for {} views; pass an entry for each, or none",
          photos.size(), model.views.size());
}

}  // namespace

SceneAxes FindSceneAxes(Context& context, const Model& model,
                        std::span<const PhotoMetadata> photos) {
  RequireOneForEachView(model, photos);
  const SceneDirections scene = FindDirections(context.backend().cpu(), model, photos);
  const std::optional<Vec3d> right = AlongWalls(scene);
  return {scene.down.entries, right ? std::optional(right->entries) : std::nullopt};
}

Gravity FindGravity(Context& context, const Model& model, std::span<const PhotoMetadata> photos) {
  RequireOneForEachView(model, photos);
  if (const auto down = GimbalDown(model, photos))
    return {*down, kGimbalDeviation, TiltSource::kGimbal};
  return {FindDirections(context.backend().cpu(), model, photos).down, kSceneDeviation};
}

double TiltDeg(const Gravity& gravity, const Mat3d& rotation) {
  return Degrees(AngleBetween(rotation * gravity.down, Vec3d{0, 0, -1}));
}

}  // namespace rayweld
