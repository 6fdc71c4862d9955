// The view graph: images are its nodes, and pairs whose relative pose is known are its edges.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "math/rigid.h"
#include "rayweld/mapper.h"
#include "rayweld/two_view.h"
#include "sfm/view_graph/device_matches.h"

namespace rayweld {

struct Edge {
  int pair;  ///< An index into the matches' pairs.
  int first;
  int second;
  int inliers;
  Rigid3d second_from_first;

  int Other(int image) const { return image == first ? second : first; }
};

/// What the mapper keeps of a ViewGraph, on the host.
struct HostViewGraph {
  std::vector<Edge> edges;            ///< The strongest first.
  HostArray<std::uint8_t> is_inlier;  ///< For each match.
};

/// View graph calibration: estimates the focal lengths that have no prior from all pairs that are
/// not near a homography. For wide lenses, see wide_lenses.h.
void CalibrateCameras(Cpu& cpu, const DeviceMatches& on_device, const MapperOptions& mapper,
                      Capture& capture);

/// Geometric verification: fits an essential matrix to every pair.
HostViewGraph EstimateViewGraph(const DeviceMatches& on_device, const Capture& capture);

/// Keeps the edges of the connected component with most images.
void KeepLargestComponent(std::vector<Edge>& edges, int images);

/// Keeps the largest component of the edges between images that are still open.
HostViewGraph Restrict(HostViewGraph graph, const std::vector<bool>& is_open);

/// For each image, the indices of its edges.
std::vector<std::vector<int>> EdgesOfImages(std::span<const Edge> edges, int images);

/// How many of the images have an edge.
int CountImages(const HostViewGraph& graph, int images);

void SortByStrength(std::vector<Edge>& edges);

}  // namespace rayweld
