#include "export/undistort/cube_faces.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <numbers>
#include <utility>

#include "export/undistort/image_folders.h"
#include "math/lens_kinds.h"
#include "math/rigid.h"

namespace rayweld {
namespace {

struct CubeFace {
  const char* name;
  Vec3d right;
  Vec3d forward;

  Mat3d panorama_from_face() const { return FromColumns(right, Cross(forward, right), forward); }
};

constexpr std::array<CubeFace, 6> kCubeFaces{{
    {"front", {1, 0, 0}, {0, 0, 1}},
    {"right", {0, 0, -1}, {1, 0, 0}},
    {"back", {-1, 0, 0}, {0, 0, -1}},
    {"left", {0, 0, 1}, {-1, 0, 0}},
    {"up", {1, 0, 0}, {0, -1, 0}},
    {"down", {1, 0, 0}, {0, 1, 0}},
}};

/// Its middle has the panorama's resolution. Every downscale divides its side, so none crops it.
Camera FaceCamera(const Camera& panorama) {
  constexpr int kMultiple = kAllScales.back();
  const auto steps = static_cast<int>(std::lround(panorama.width / std::numbers::pi / kMultiple));
  const int side = std::max(steps, 2) * kMultiple;
  Camera face = CentredCamera(Lens::kPinhole, side, side, side / 2.0);
  face.id = panorama.id;
  return face;
}

std::string FaceName(const std::filesystem::path& panorama, const CubeFace& face) {
  return fmt::format("{}_{}{}", std::filesystem::path(panorama).replace_extension().string(),
                     face.name, panorama.extension().string());
}

}  // namespace

FacedModel SplitIntoFaces(const Model& source) {
  FacedModel faced{.model = source, .first_views = {0}};
  Model& model = faced.model;
  std::vector<View> views = std::exchange(model.views, {});
  for (Camera& camera : model.cameras) {
    if (IsPanorama(camera)) camera = FaceCamera(camera);
  }
  std::uint32_t last_id = 0;
  for (const View& view : views) last_id = std::max(last_id, view.id);

  std::vector<std::vector<Observation>> moved(views.size());  // For each feature of a panorama.
  for (std::size_t index = 0; index < views.size(); ++index) {
    View& view = views[index];
    const int first = faced.first_views.back();
    if (!IsPanorama(source.cameras.at(view.camera))) {
      model.views.push_back(std::move(view));
      faced.panorama_from_face.emplace_back();
      faced.first_views.push_back(first + 1);
      continue;
    }
    for (const CubeFace& face : kCubeFaces) {
      const Rigid3d turn{.rotation = Transpose(face.panorama_from_face())};
      model.views.push_back({.id = ++last_id,
                             .name = FaceName(view.name, face),
                             .camera = view.camera,
                             .camera_from_world = ToPose(turn * ToRigid(view.camera_from_world))});
      faced.panorama_from_face.emplace_back(face.panorama_from_face());
    }
    faced.first_views.push_back(static_cast<int>(model.views.size()));
    const Intrinsics<double> from = ToIntrinsics(source.cameras[view.camera]);
    const Intrinsics<double> to = ToIntrinsics(model.cameras[view.camera]);
    for (const auto& pixel : view.pixels) {
      const Vec3d bearing = Unproject(from, Vec2d{pixel});
      const auto* face = std::ranges::max_element(
          kCubeFaces, {}, [&](const CubeFace& each) { return Dot(each.forward, bearing); });
      const int owner = first + static_cast<int>(face - kCubeFaces.begin());
      auto& pixels = model.views[owner].pixels;
      moved[index].push_back({owner, static_cast<int>(pixels.size())});
      pixels.push_back(Project(to, Transpose(face->panorama_from_face()) * bearing).entries);
    }
  }
  for (Observation& seen : model.observations) {
    seen = moved[seen.view].empty() ? Observation{faced.first_views[seen.view], seen.feature}
                                    : moved[seen.view][seen.feature];
  }
  return faced;
}

}  // namespace rayweld
