#include "sfm/rig/rig_scenes.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "sfm/checks/photo_warning.h"
#include "sfm/rig/frames.h"
#include "sfm/rig/rig_fitting.h"
#include "sfm/rig/thresholds.h"

namespace rayweld {
namespace {

/// Registration may have given an image a camera of its own, which no rig has.
void RestoreCameras(const Capture& capture, Scene& scene) {
  scene.capture.images = capture.images;
  scene.capture.cameras.resize(capture.cameras.size());
  scene.first_guess.resize(capture.cameras.size());
  scene.lens_owners.clear();
}

/// Each join can tie on a scene that was tried in vain before.
JoinDoubts JoinAll(std::vector<CheckedScene>& others, CheckedScene& base) {
  JoinDoubts doubts;
  for (auto other = others.begin(); other != others.end();) {
    if (JoinByFrames(other->scene, base.scene, doubts)) {
      base.refutes_backbone |= other->refutes_backbone;
      others.erase(other);
      other = others.begin();
    } else {
      ++other;
    }
  }
  return doubts;
}

/// The images of other scenes that have frames in this one.
std::vector<std::string> Unjoined(const Scene& scene, const std::vector<CheckedScene>& others) {
  std::vector<std::string> names;
  for (const std::vector<int>& images : ImagesOfFrames(scene.capture)) {
    if (std::ranges::none_of(images, [&](int image) { return scene.poses[image].has_value(); }))
      continue;
    for (const int image : images) {
      const auto has_it = [&](const CheckedScene& other) {
        return other.scene.poses[image].has_value();
      };
      if (std::ranges::any_of(others, has_it)) names.push_back(scene.capture.images[image].name);
    }
  }
  return names;
}

}  // namespace

std::vector<RigScene> JoinRigScenes(const MapperContext& mapper, const Capture& capture,
                                    const HostViewGraph& graph, std::vector<CheckedScene> scenes) {
  std::ranges::stable_sort(scenes, std::greater{},
                           [](const CheckedScene& each) { return each.scene.CountPlaced(); });
  std::vector<bool> is_free(capture.images.size(), true);
  const auto take = [&](const Scene& scene) {
    for (int image = 0; image < scene.images(); ++image)
      is_free[image] = is_free[image] && !scene.poses[image];
  };
  for (CheckedScene& each : scenes) {
    RestoreCameras(capture, each.scene);
    take(each.scene);
  }
  std::vector<RigScene> results;
  while (!scenes.empty()) {
    RigScene& result = results.emplace_back(RigScene{.checked = std::move(scenes.front())});
    scenes.erase(scenes.begin());
    Scene& scene = result.checked.scene;
    const JoinDoubts doubts = JoinAll(scenes, result.checked);
    mapper.clock.Finish("rig");
    result.warnings = FitRigs(mapper, doubts, is_free, scene);
    if (auto names = Unjoined(scene, scenes); !names.empty()) {
      result.warnings.push_back(WarnOfPhotos(WarningCode::kRigMisfit, std::move(names),
                                             "they share no points with the other photos of their "
                                             "frames, and the motion does not show how they "
                                             "belong together, so they are in a model apart; give "
                                             "the cameras' poses in the rig, or turn it more"));
    }
    result.graph = graph;
    std::erase_if(result.graph.edges, [&](const Edge& edge) {
      return !(scene.poses[edge.first] || is_free[edge.first]) ||
             !(scene.poses[edge.second] || is_free[edge.second]);
    });
    take(scene);
    result.checked.pairs = CheckPairs(mapper, result.graph, scene);
    mapper.clock.Finish("check");
  }
  return results;
}

}  // namespace rayweld
