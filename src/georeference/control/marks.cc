#include "georeference/control/marks.h"

#include <algorithm>
#include <cmath>

#include "geometry/triangulate.h"
#include "math/shutter.h"

namespace rayweld {
namespace {

/// As it stood when the mark's row was read out.
PlacedCamera CameraAt(const Model& model, const ViewMark& mark) {
  const View& view = model.views[mark.view];
  const Camera& camera = model.cameras[view.camera];
  return {ToShutter(camera, view.velocity).At(ToRigid(view.camera_from_world), mark.pixel),
          ToIntrinsics(camera)};
}

double PixelSizeAt(const PlacedCamera& camera, const Vec3d& point) {
  return Norm(point - camera.centre) / std::abs(camera.intrinsics.fx);
}

}  // namespace

MarkedViews::MarkedViews(const Model& model) : model_(model) {
  for (int i = 0; const View& view : model.views) views_[view.name] = i++;
}

std::vector<ViewMark> MarkedViews::MarksOf(const ControlPoint& point) const {
  std::vector<ViewMark> marks;
  for (const auto& [image, pixel] : point.marks) {
    if (const auto found = views_.find(image); found != views_.end())
      marks.push_back({found->second, pixel});
  }
  return marks;
}

std::optional<Sighting> MarkedViews::Triangulate(std::span<const ViewMark> marks) const {
  // A careless click is a few pixels off on a screen that shows the whole photo.
  constexpr double kMostErrorOfSide = 0.003;
  constexpr double kLeastLimitPx = 4;
  constexpr double kLeastAngle = Radians(1);
  std::vector<PlacedCamera> cameras;
  cameras.reserve(marks.size());
  std::vector<RayObservation> rays;
  double limit_px = kLeastLimitPx;
  for (const ViewMark& mark : marks) {
    rays.emplace_back(cameras.emplace_back(CameraAt(model_, mark)), mark.pixel);
    const Camera& camera = model_.cameras[model_.views[mark.view].camera];
    limit_px = std::max(limit_px, kMostErrorOfSide * std::max(camera.width, camera.height));
  }
  const std::optional<Vec3d> point = TriangulateRobustly(rays, limit_px, kLeastAngle);
  if (!point) return std::nullopt;
  Sighting sighting{*point};
  for (std::size_t i = 0; i < marks.size(); ++i) {
    if (!rays[i].is_inlier) continue;
    sighting.marks.push_back(marks[i]);
    sighting.pixel_size += PixelSizeAt(cameras[i], *point);
  }
  sighting.pixel_size /= static_cast<double>(sighting.marks.size());
  return sighting;
}

Sighting MarkedViews::NearestOnRay(std::span<const ViewMark> marks, const Vec3d& point) const {
  std::vector<Sighting> sightings;
  for (const ViewMark& mark : marks) {
    const PlacedCamera camera = CameraAt(model_, mark);
    const Vec3d ray = camera.Ray(mark.pixel);
    const double depth = Dot(point - camera.centre, ray);
    sightings.push_back({depth > 0 ? camera.centre + depth * ray : camera.centre,
                         {mark},
                         PixelSizeAt(camera, point)});
  }
  return std::ranges::min(sightings, {},
                          [&](const Sighting& s) { return Norm(s.position - point); });
}

double MarkedViews::MissPx(const ViewMark& mark, const Vec3d& point) const {
  const PlacedCamera camera = CameraAt(model_, mark);
  return Norm(Miss(camera.intrinsics, camera.camera_from_world * point, mark.pixel));
}

}  // namespace rayweld
