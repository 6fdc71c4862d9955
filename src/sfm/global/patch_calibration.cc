#include "sfm/global/patch_calibration.h"

#include <algorithm>
#include <queue>
#include <utility>

#include "sfm/global/global_mapper.h"
#include "sfm/refine/iterative_refinement.h"
#include "sfm/refine/self_calibration.h"
#include "sfm/thresholds.h"
#include "sfm/view_graph/component.h"

namespace rayweld {
namespace {

/// From the strongest edge, always by the image with most inliers to the patch.
std::vector<bool> GrowPatch(const HostViewGraph& graph, int all_images, int images) {
  const std::vector<std::vector<int>> edges_of = EdgesOfImages(graph.edges, all_images);
  std::vector<bool> is_in(all_images);
  std::vector<int> inliers(all_images);
  std::priority_queue<std::pair<int, int>> open;
  for (open.emplace(0, graph.edges.front().first); !open.empty() && images > 0;) {
    const int image = open.top().second;
    open.pop();
    if (is_in[image]) continue;
    is_in[image] = true;
    --images;
    for (const int index : edges_of[image]) {
      const int other = graph.edges[index].Other(image);
      if (!is_in[other]) open.emplace(inliers[other] += graph.edges[index].inliers, other);
    }
  }
  return is_in;
}

}  // namespace

bool CalibrateOnPatch(const MapperContext& mapper, const HostViewGraph& graph, int images,
                      Scene& start) {
  const Component patch =
      FindComponents(mapper.matched, {}, graph, GrowPatch(graph, start.images(), images)).front();
  std::vector<int> users(start.capture.cameras.size());
  for (const int image : patch.images) ++users[start.CameraOf(image)];
  const double enough_users = kPatchCameraShare * images;
  if (std::ranges::max(users) < enough_users) return false;

  const ComponentMapper own(mapper, start.capture, patch);
  const Capture capture = own.PartOf(start.capture);
  Scene scene =
      MapGlobally(own.mapper(), Unplaced({.capture = capture, .first_guess = capture.cameras}),
                  own.PartOf(graph));
  RefineFinely(own.mapper(), scene);
  if (scene.CountPlaced() < kEnoughPlacedShare * images) return false;

  const std::vector<int> placed_users = CountLensUsers(scene);
  for (int image = 0; image < scene.images(); ++image) {
    if (placed_users[scene.CameraOf(image)] < enough_users) continue;
    start.capture.cameras[start.CameraOf(patch.images[image])] =
        scene.capture.cameras[scene.CameraOf(image)];
  }
  return std::ranges::max(placed_users) >= enough_users;
}

}  // namespace rayweld
