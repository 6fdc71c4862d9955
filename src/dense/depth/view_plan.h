// Where a view's search starts: on the host, before any PatchMatch.
#pragma once

#include <span>
#include <vector>

#include "dense/depth/planes.h"
#include "dense/neighbours.h"

namespace rayweld::dense {

struct ViewPlan {
  std::vector<int> sources;
  double least_q = 0;  ///< The range of inverse depths.
  double most_q = 0;
  std::vector<Probe> probes;
};

/// Fewer say too little of a view's neighbours and depths.
inline constexpr int kLeastProbes = 20;

ViewPlan PlanByProbes(std::span<const Viewpoint> views, int view, std::vector<Probe> probes);

/// For a first, coarse look: near and far neighbours, and all depths at which they overlap.
ViewPlan PlanByPoses(std::span<const Viewpoint> views, int view);

/// Random planes that face the camera, but for the pixels around each probe.
std::vector<Plane> FirstPlanes(const Viewpoint& view, const ViewPlan& plan, std::uint64_t seed);

/// An even sample of the well supported planes.
std::vector<Probe> ProbesIn(const Viewpoint& view, std::span<const Plane> planes);

Link LinkBetween(const Viewpoint& from, const Viewpoint& to);

}  // namespace rayweld::dense
