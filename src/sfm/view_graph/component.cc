#include "sfm/view_graph/component.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "runtime/host/disjoint_sets.h"
#include "sfm/rig/frames.h"

namespace rayweld {
namespace {

int RankIn(const std::vector<int>& sorted, int value) {
  return static_cast<int>(std::ranges::lower_bound(sorted, value) - sorted.begin());
}

std::vector<int> CamerasOf(const Capture& capture, const Component& component) {
  std::set<int> cameras;
  for (const int image : component.images) {
    cameras.insert(capture.images[image].camera);
    if (const std::optional<int>& frame = capture.images[image].frame) {
      for (const Mount& mount : capture.rigs[capture.frames[*frame].rig].cameras)
        cameras.insert(mount.camera);
    }
  }
  return {cameras.begin(), cameras.end()};
}

HostKeypoints KeypointsOf(const MatchedFeatures& whole, const Component& component) {
  HostKeypoints part{.capacity = whole.capacity};
  part.slots.resize(component.images.size() * whole.capacity);
  for (const int image : component.images) {
    std::ranges::copy(whole.keypoints.subspan(whole.Node({.view = image}), whole.counts[image]),
                      part.slots.begin() + std::ssize(part.counts) * whole.capacity);
    part.counts.push_back(whole.counts[image]);
  }
  return part;
}

HostMatches MatchesOf(const MatchedFeatures& whole, const Component& component) {
  HostMatches part;
  for (const int pair : component.pairs) {
    const auto [first, second] = whole.pairs[pair];
    const std::span<const Match> matches = whole.MatchesOf(pair);
    part.pairs.push_back({RankIn(component.images, first), RankIn(component.images, second)});
    part.matches.insert(part.matches.end(), matches.begin(), matches.end());
    part.offsets.push_back(static_cast<int>(part.matches.size()));
  }
  return part;
}

}  // namespace

std::vector<Component> FindComponents(const MatchedFeatures& matched, const Capture& capture,
                                      const HostViewGraph& graph,
                                      const std::vector<bool>& is_open) {
  DisjointSets sets(matched.images());
  for (const std::vector<int>& images : ImagesOfFrames(capture)) {
    for (const int image : images) sets.Join(images.front(), image);
  }
  for (const Edge& edge : graph.edges) {
    if (is_open[edge.first] && is_open[edge.second]) sets.Join(edge.first, edge.second);
  }
  std::vector<Component> by_root(matched.images());
  for (int image = 0; image < matched.images(); ++image) {
    by_root[sets.Find(image)].images.push_back(image);
  }
  const auto file = [&](int first, int second, std::vector<int> Component::* list, int index) {
    if (sets.Find(first) == sets.Find(second)) (by_root[sets.Find(first)].*list).push_back(index);
  };
  for (int i = 0; i < std::ssize(matched.pairs); ++i) {
    file(matched.pairs[i].first, matched.pairs[i].second, &Component::pairs, i);
  }
  for (int i = 0; i < std::ssize(graph.edges); ++i) {
    file(graph.edges[i].first, graph.edges[i].second, &Component::edges, i);
  }
  std::erase_if(by_root, [](const Component& component) { return component.edges.empty(); });
  std::ranges::stable_sort(by_root, std::greater{},
                           [](const Component& component) { return component.images.size(); });
  return by_root;
}

ComponentMapper::ComponentMapper(const MapperContext& whole, const Capture& capture,
                                 const Component& component)
    : whole_(whole.matched),
      component_(component),
      cameras_(CamerasOf(capture, component)),
      all_cameras_(capture.cameras.size()),
      keypoints_(KeypointsOf(whole_, component)),
      matches_(MatchesOf(whole_, component)),
      on_device_(whole.context, {keypoints_, matches_, whole_.pixel_unit},
                 whole.on_device.ransac()),
      mapper_{whole.context, on_device_, whole.options, whole.clock} {}

Capture ComponentMapper::PartOf(const Capture& capture) const {
  Capture part;
  for (const int camera : cameras_) part.cameras.push_back(capture.cameras[camera]);
  std::map<int, int> rigs;
  std::map<int, int> frames;
  for (const int image : component_.images) {
    MapperImage& added = part.images.emplace_back(capture.images[image]);
    added.camera = RankIn(cameras_, added.camera);
    if (!added.frame) continue;
    const RigFrame& whole = capture.frames[*added.frame];
    const auto [rig, is_new_rig] = rigs.try_emplace(whole.rig, rigs.size());
    if (is_new_rig) {
      for (Mount& mount : part.rigs.emplace_back(capture.rigs[whole.rig]).cameras) {
        mount.camera = RankIn(cameras_, mount.camera);
      }
    }
    const auto [frame, is_new] = frames.try_emplace(*added.frame, frames.size());
    if (is_new) part.frames.push_back({whole.id, rig->second});
    added.frame = frame->second;
  }
  return part;
}

HostViewGraph ComponentMapper::PartOf(const HostViewGraph& graph) const {
  HostViewGraph part;
  for (const int index : component_.edges) {
    Edge& edge = part.edges.emplace_back(graph.edges[index]);
    edge.pair = RankIn(component_.pairs, edge.pair);
    edge.first = RankIn(component_.images, edge.first);
    edge.second = RankIn(component_.images, edge.second);
  }
  for (const int pair : component_.pairs) {
    part.is_inlier.insert(part.is_inlier.end(), graph.is_inlier.begin() + whole_.offsets[pair],
                          graph.is_inlier.begin() + whole_.offsets[pair + 1]);
  }
  return part;
}

void ComponentMapper::Renumber(Model& model) const {
  for (View& view : model.views) view.id = component_.images[view.id - 1] + 1;
  for (Camera& camera : model.cameras) {
    const bool is_new = camera.id > cameras_.size();
    camera.id = is_new ? all_cameras_ + camera.id - cameras_.size() : cameras_[camera.id - 1] + 1;
  }
}

}  // namespace rayweld
