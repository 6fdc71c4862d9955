#include "sfm/view_graph/view_graph.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "math/lens_kinds.h"
#include "runtime/host/disjoint_sets.h"
#include "sfm/thresholds.h"
#include "sfm/view_graph/calibration.h"
#include "sfm/view_graph/wide_lenses.h"

namespace rayweld {

void CalibrateCameras(Cpu& cpu, const DeviceMatches& on_device, const MapperOptions& mapper,
                      Capture& capture) {
  CalibrateWideLenses(cpu, on_device, mapper, capture);
  if (std::ranges::none_of(capture.cameras, HasOpenFocalLength)) return;

  VerifyOptions options{.ransac = on_device.ransac()};
  options.ransac.min_inliers = kMinCalibrationInliers;
  options.ransac.max_trials = kCalibrationTrials;
  const auto fit = [&](TwoViewModel model) {
    options.model = model;
    return on_device.Verify(options).fits;
  };
  const std::vector<TwoViewFit> fundamentals = fit(TwoViewModel::kFundamental);
  const std::vector<TwoViewFit> homographies = fit(TwoViewModel::kHomography);

  std::vector<CalibrationPair> pairs;
  for (std::size_t i = 0; i < fundamentals.size(); ++i) {
    if (homographies[i].inliers >= kPlanarShare * fundamentals[i].inliers) continue;
    const ImagePair pair = on_device.host().pairs[i];
    const auto is_wide = [&](int image) {
      return IsWide(capture.cameras[capture.images[image].camera].lens);
    };
    if (is_wide(pair.first) || is_wide(pair.second)) continue;
    pairs.push_back({.first_camera = capture.images[pair.first].camera,
                     .second_camera = capture.images[pair.second].camera,
                     .fundamental = {fundamentals[i].matrix},
                     .weight = std::sqrt(fundamentals[i].inliers - homographies[i].inliers)});
  }
  EstimateFocalLengths(cpu, pairs, capture.cameras);
}

HostViewGraph EstimateViewGraph(const DeviceMatches& on_device, const Capture& capture) {
  std::vector<Camera> cameras;
  cameras.reserve(capture.images.size());
  for (const MapperImage& image : capture.images) cameras.push_back(capture.cameras[image.camera]);
  VerifyOptions options{
      .model = TwoViewModel::kEssential, .cameras = cameras, .ransac = on_device.ransac()};
  options.ransac.min_inliers = kMinPairInliers;
  auto [fits, is_inlier] = on_device.Verify(options);

  const std::span<const int> offsets = on_device.host().offsets;
  HostViewGraph graph{.is_inlier = std::move(is_inlier)};
  for (int pair = 0; pair < std::ssize(fits); ++pair) {
    const auto [first, second] = on_device.host().pairs[pair];
    const double by_chance = kChanceInlierShare * (offsets[pair + 1] - offsets[pair]);
    if (fits[pair].inliers < kChanceInliers + by_chance || first == second) continue;
    graph.edges.push_back({.pair = pair,
                           .first = first,
                           .second = second,
                           .inliers = fits[pair].inliers,
                           .second_from_first = ToRigid(fits[pair].second_from_first)});
  }
  SortByStrength(graph.edges);
  return graph;
}

void KeepLargestComponent(std::vector<Edge>& edges, int images) {
  if (edges.empty()) return;
  DisjointSets parts(images);
  for (const Edge& edge : edges) parts.Join(edge.first, edge.second);
  std::vector<int> sizes(images);
  for (int image = 0; image < images; ++image) ++sizes[parts.Find(image)];
  const auto largest = std::ranges::max_element(sizes) - sizes.begin();
  std::erase_if(edges, [&](const Edge& edge) { return parts.Find(edge.first) != largest; });
}

HostViewGraph Restrict(HostViewGraph graph, const std::vector<bool>& is_open) {
  std::erase_if(graph.edges,
                [&](const Edge& edge) { return !is_open[edge.first] || !is_open[edge.second]; });
  KeepLargestComponent(graph.edges, static_cast<int>(is_open.size()));
  return graph;
}

std::vector<std::vector<int>> EdgesOfImages(std::span<const Edge> edges, int images) {
  std::vector<std::vector<int>> lists(images);
  for (int index = 0; index < std::ssize(edges); ++index) {
    lists[edges[index].first].push_back(index);
    lists[edges[index].second].push_back(index);
  }
  return lists;
}

int CountImages(const HostViewGraph& graph, int images) {
  std::vector<bool> has_edge(images);
  for (const Edge& edge : graph.edges) has_edge[edge.first] = has_edge[edge.second] = true;
  return static_cast<int>(std::ranges::count(has_edge, true));
}

void SortByStrength(std::vector<Edge>& edges) {
  std::ranges::stable_sort(edges, std::greater{}, &Edge::inliers);
}

}  // namespace rayweld
