// Splits the images into scenes, maps each, and says why the rest are left out.
#include "rayweld/mapper.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "runtime/require.h"
#include "sfm/export.h"
#include "sfm/global_mapper.h"

namespace rayweld {
namespace {

void Validate(const Capture& capture, const FeatureSet& features) {
  Require(std::ssize(capture.images) == features.image_count(),
          "capture has {} images and features has {}; pass one for each", capture.images.size(),
          features.image_count());
  Require(features.keypoints.size() <= std::numeric_limits<int>::max(),
          "there are {} feature slots; use fewer photos or a lower max_features to stay under 2^31",
          features.keypoints.size());
  for (const MapperImage& image : capture.images) {
    Require(image.camera >= 0 && image.camera < std::ssize(capture.cameras),
            "{} names camera {}, but capture has {}; count from 0", image.name, image.camera,
            capture.cameras.size());
  }
}

/// Whether the lenses changed so much that poses from the earlier ones cannot be trusted: by how
/// far the direction of an image's corner moved.
bool LensesChanged(const Capture& before, const Capture& after) {
  constexpr double kMaxTurn = Radians(1.5);
  const auto corner = [](const Camera& camera) {
    Intrinsics<double> k = ToIntrinsics(camera);
    k.cx = camera.width / 2.0;
    k.cy = camera.height / 2.0;
    return Homogeneous(Unproject(k, {}));
  };
  int changed = 0;
  for (const MapperImage& image : before.images) {
    const double turn =
        AngleBetween(corner(before.cameras[image.camera]), corner(after.cameras[image.camera]));
    changed += turn > kMaxTurn ? 1 : 0;
  }
  return 4 * changed > std::ssize(before.images);
}

std::string ReasonLeftOut(int features, bool has_edge) {
  constexpr int kFewFeatures = 100;
  if (features < kFewFeatures) {
    return fmt::format(
        "too little texture: it has {} features; take sharp photos of detailed surfaces", features);
  }
  if (!has_edge) return "no overlap: it matches no other photo; add photos in between";
  return "inconsistent: it matches other photos, but too few 3D points fix its position; move "
         "sideways between photos, and have each surface in three of them";
}

/// Keeps the edges between images that are still open.
PoseGraph Restrict(PoseGraph graph, const std::vector<bool>& is_open) {
  std::erase_if(graph.edges,
                [&](const Edge& edge) { return !is_open[edge.first] || !is_open[edge.second]; });
  KeepLargestPart(graph.edges, static_cast<int>(is_open.size()));
  return graph;
}

}  // namespace

Mapping Reconstruct(Context& context, const Capture& capture, const FeatureSet& features,
                    const MatchSet& matches, const MapperOptions& options) {
  Validate(capture, features);
  StageClock clock;
  const Evidence evidence(context, capture, features, matches);
  // Pairs that need more trials than these have too few inliers to be worth their time.
  const DeviceEvidence on_device{
      .features = features,
      .matches = matches,
      .ransac = {.max_error_px = static_cast<float>(3 * evidence.pixel_unit),
                 .max_trials = 1024,
                 .seed = options.seed}};
  Capture calibrated = capture;
  CalibrateCameras(context, on_device, calibrated);
  const PoseGraph graph = EstimatePoseGraph(context, on_device, calibrated);
  clock.Finish("verify");

  Mapping mapping;
  for (const Edge& edge : graph.edges) {
    mapping.links.push_back({.images = {edge.first, edge.second}, .inliers = edge.inliers});
  }
  std::vector<bool> is_open(evidence.images(), true);
  std::vector<bool> is_placed(evidence.images());
  for (PoseGraph part = Restrict(graph, is_open); !part.edges.empty();
       part = Restrict(graph, is_open)) {
    Scene scene = MapGlobally(context, evidence, calibrated, calibrated.cameras, part, clock);
    if (LensesChanged(calibrated, scene.capture)) {
      PoseGraph again = Restrict(EstimatePoseGraph(context, on_device, scene.capture), is_open);
      clock.Finish("verify");
      Scene second = MapGlobally(context, evidence, scene.capture, calibrated.cameras,
                                 std::move(again), clock);
      if (second.tracks.observations.size() > scene.tracks.observations.size()) {
        scene = std::move(second);
      }
    }

    // Two photos alone are weak evidence of a scene of their own.
    if (scene.CountPlaced() >= (mapping.models.empty() ? 2 : 3)) {
      mapping.models.push_back(ExportModel(evidence, scene));
      for (int image = 0; image < evidence.images(); ++image) {
        if (!scene.poses[image]) continue;
        is_open[image] = false;
        is_placed[image] = true;
      }
    } else {
      for (const Edge& edge : part.edges) is_open[edge.first] = is_open[edge.second] = false;
    }
    clock.Finish("export");
  }
  std::ranges::stable_sort(mapping.models, std::greater{},
                           [](const Model& model) { return model.views.size(); });

  std::vector<bool> has_edge(evidence.images());
  for (const Edge& edge : graph.edges) has_edge[edge.first] = has_edge[edge.second] = true;
  for (int image = 0; image < evidence.images(); ++image) {
    if (is_placed[image]) continue;
    mapping.unregistered.push_back(
        {.name = capture.images[image].name,
         .reason = ReasonLeftOut(evidence.counts[image], has_edge[image])});
  }
  mapping.seconds = clock.times();
  return mapping;
}

}  // namespace rayweld
