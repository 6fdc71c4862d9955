#include "sfm/export.h"

#include <cmath>

#include "math/rank.h"

namespace rayweld {
namespace {

struct Normalization {
  Vec3d origin{};
  double scale = 1;
};

Normalization Normalize(const Scene& scene) {
  constexpr double kRadius = 4;
  const double count = scene.CountPlaced();
  Vec3d origin{};
  for (const auto& pose : scene.poses) {
    if (pose) origin += Centre(*pose) / count;
  }
  double variance = 0;
  for (const auto& pose : scene.poses) {
    if (pose) variance += SquaredNorm(Centre(*pose) - origin) / count;
  }
  return {.origin = origin, .scale = kRadius / std::sqrt(variance)};
}

/// Along each axis of the turned frame.
Vec3d MedianPoint(const Scene& scene, const Mat3d& turn) {
  constexpr std::size_t kSamples = 20'000;
  Vec3d median{};
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double> values;
    for (std::size_t i = 0; i < scene.points.size(); i += scene.points.size() / kSamples + 1) {
      values.push_back(Dot(Row(turn, axis), scene.points[i]));
    }
    median[axis] = Median(values);
  }
  return Transpose(turn) * median;
}

}  // namespace

Model ExportModel(Cpu& cpu, const MatchedFeatures& matched, const Scene& scene,
                  const std::optional<Mat3d>& upright_from_world) {
  auto [origin, scale] = Normalize(scene);
  const Mat3d turn = upright_from_world.value_or(Identity<double, 3>());
  if (upright_from_world) origin = MedianPoint(scene, turn);
  Model model;
  std::vector<std::optional<int>> camera_of(scene.capture.cameras.size());
  std::vector<int> view_of(scene.images());
  std::vector<Rigid3d> poses;
  for (int image = 0; image < scene.images(); ++image) {
    const auto& pose = scene.poses[image];
    if (!pose) continue;
    const MapperImage& source = scene.capture.images[image];
    std::optional<int>& camera = camera_of[source.camera];
    if (!camera) {
      camera = static_cast<int>(model.cameras.size());
      model.cameras.push_back(scene.capture.cameras[source.camera]);
      model.cameras.back().id = source.camera + 1;
    }
    view_of[image] = static_cast<int>(model.views.size());
    poses.push_back(
        {.rotation = pose->rotation * Transpose(turn), .translation = scale * (*pose * origin)});
    model.views.push_back({.id = static_cast<std::uint32_t>(image + 1),
                           .name = source.name,
                           .camera = *camera,
                           .camera_from_world = ToPose(poses.back())});
  }

  // The vectors clear themselves, each on one thread.
  const Tracks& tracks = scene.tracks;
  cpu.ForEach(3, [&](int which) {
    if (which == 0) ResizeLarge(model.points, tracks.size());
    if (which == 1) ResizeLarge(model.observations, tracks.observations.size());
    if (which == 2) model.track_offsets.assign(tracks.offsets.begin(), tracks.offsets.end());
  });
  cpu.ForEach(static_cast<int>(model.views.size()), [&](int index) {
    View& view = model.views[index];
    const int image = static_cast<int>(view.id) - 1;
    view.pixels.reserve(matched.counts[image]);
    for (int feature = 0; feature < matched.counts[image]; ++feature) {
      view.pixels.push_back(matched.Pixel({.view = image, .feature = feature}).entries);
    }
  });
  const auto export_point = [&](int point) {
    const Vec3d position = scale * (turn * (scene.points[point] - origin));
    double sum = 0;
    for (int i = tracks.offsets[point]; const Observation& seen : tracks[point]) {
      sum += Norm(Miss(scene.IntrinsicsOf(seen.view), poses[view_of[seen.view]] * position,
                       matched.Pixel(seen)));
      model.observations[i++] = {.view = view_of[seen.view], .feature = seen.feature};
    }
    model.points[point] = {.id = static_cast<std::uint64_t>(point) + 1,
                           .position = position.entries,
                           .error_px = sum / static_cast<double>(tracks[point].size())};
  };
  ForEachLight(cpu, tracks.size(), export_point, 1024);
  return model;
}

}  // namespace rayweld
