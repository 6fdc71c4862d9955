#include "sfm/scene_list.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "sfm/checks/warnings.h"
#include "sfm/disambiguation/disambiguation.h"
#include "sfm/export.h"
#include "sfm/global/patch_calibration.h"
#include "sfm/orientation.h"
#include "sfm/refine/iterative_refinement.h"
#include "sfm/rig/rig_fitting.h"
#include "sfm/rig/rig_scenes.h"
#include "sfm/shutter/rolling_shutter.h"
#include "sfm/thresholds.h"
#include "sfm/view_graph/component.h"

namespace rayweld {
namespace {

/// A scene, and the part of the view graph that it is checked against.
struct MappedPart {
  HostViewGraph graph;
  Backbone backbone;
  CheckedScene checked;
};

class SceneList {
 public:
  explicit SceneList(Mapping& mapping) : mapping_(mapping) {}

  void MapAll(const MapperContext& mapper, const Capture& capture, const Capture& calibrated,
              const HostViewGraph& graph) {
    const int images = mapper.matched.images();
    const Scene start = Unplaced({.capture = calibrated, .first_guess = calibrated.cameras});
    std::vector<bool> is_open(images, true);
    // The parts that frames tie together have to be mapped together.
    while (capture.frames.empty()) {
      HostViewGraph part = Restrict(graph, is_open);
      if (part.edges.empty()) return;
      if (CountImages(part, images) < kSmallSceneShare * images) break;
      if (auto mapped =
              MapPart(mapper, capture, start, std::move(part), mapping_.models.empty(), is_open)) {
        Finish(mapper, *mapped);
        for (const View& view : mapping_.models.back().views) is_open[view.id - 1] = false;
      }
    }
    const std::vector<Component> components =
        FindComponents(mapper.matched, capture, graph, is_open);
    if (!capture.frames.empty() && components.size() == 1) {
      MapRigs(mapper, capture, start, graph);
      return;
    }
    for (const Component& component : components) {
      const ComponentMapper own(mapper, capture, component);
      const std::size_t first = mapping_.models.size();
      MapAll(own.mapper(), own.PartOf(capture), own.PartOf(calibrated), own.PartOf(graph));
      for (Model& model : std::span(mapping_.models).subspan(first)) own.Renumber(model);
    }
  }

 private:
  /// Closes all images of a part that gives no scene.
  static std::optional<MappedPart> MapPart(const MapperContext& mapper, const Capture& capture,
                                           Scene start, HostViewGraph part, bool is_first,
                                           std::vector<bool>& is_open) {
    if (CountImages(part, start.images()) > kLargeSceneImages &&
        CalibrateOnPatch(mapper, part, kPatchImages, start)) {
      part = Restrict(EstimateViewGraph(mapper.on_device, start.capture), is_open);
      mapper.clock.Finish("verify");
    }
    Backbone backbone(mapper, capture, part);
    mapper.clock.Finish("check");
    CheckedScene checked = MapUnfolded(mapper, start, part, backbone, is_open);
    if (checked.scene.CountPlaced() >= (is_first ? 2 : kMinImagesOfFurtherScene)) {
      return MappedPart{std::move(part), std::move(backbone), std::move(checked)};
    }
    for (const Edge& edge : part.edges) is_open[edge.first] = is_open[edge.second] = false;
    mapper.clock.Finish("export");
    return std::nullopt;
  }

  void MapRigs(const MapperContext& mapper, const Capture& capture, const Scene& start,
               const HostViewGraph& graph) {
    std::vector<CheckedScene> scenes;
    std::vector<bool> is_open(start.images(), true);
    for (HostViewGraph part; !(part = Restrict(graph, is_open)).edges.empty();) {
      auto mapped = MapPart(mapper, capture, start, std::move(part),
                            scenes.empty() && mapping_.models.empty(), is_open);
      if (!mapped) continue;
      scenes.push_back(std::move(mapped->checked));
      for (int image = 0; image < start.images(); ++image) {
        if (scenes.back().scene.poses[image]) is_open[image] = false;
      }
    }
    for (RigScene& joined : JoinRigScenes(mapper, capture, graph, std::move(scenes))) {
      std::ranges::move(joined.warnings, std::back_inserter(mapping_.warnings));
      Backbone backbone(mapper, capture, joined.graph);
      MappedPart mapped{std::move(joined.graph), std::move(backbone), std::move(joined.checked)};
      Finish(mapper, mapped);
    }
  }

  void Finish(const MapperContext& mapper, MappedPart& mapped) {
    Scene& scene = mapped.checked.scene;
    if (mapper.options.rolling_shutter) FitRollingShutter(mapper, scene);
    Polish(mapper, scene);
    RestoreRigScale(mapper.cpu(), scene);
    most_placed_ = std::max(most_placed_, scene.CountPlaced());
    if (scene.CountPlaced() >= kCheckedModelShare * most_placed_) {
      std::ranges::move(FindWarnings(mapper, mapped.graph, mapped.backbone, mapped.checked),
                        std::back_inserter(mapping_.warnings));
    }
    const bool turns = mapper.options.orient == Orient::kUpright;
    mapping_.models.push_back(
        ExportModel(mapper.cpu(), mapper.matched, scene,
                    turns ? std::optional(UprightFromWorld(mapper, scene)) : std::nullopt));
    mapper.clock.Finish("export");
  }

  Mapping& mapping_;
  int most_placed_ = 0;
};

}  // namespace

void MapEachScene(const MapperContext& mapper, const Capture& capture, const Capture& calibrated,
                  const HostViewGraph& graph, Mapping& mapping) {
  SceneList(mapping).MapAll(mapper, capture, calibrated, graph);
}

}  // namespace rayweld
