// Which views each one is compared with.
#pragma once

#include <span>
#include <vector>

#include "dense/viewpoints.h"

namespace rayweld::dense {

/// A point that a view sees.
struct Probe {
  Vec3d position;
  std::span<const Observation> track;  ///< Without one, any view that faces it may see it.
};

/// For each view, an even sample of its points in the model.
std::vector<std::vector<Probe>> ProbesOf(const Model& model);

/// Up to `count` views that stand elsewhere and look a similar way, the nearest first.
std::vector<int> NearbyViews(std::span<const Viewpoint> views, int view, int count);

/// Up to `count` views that together see the probes from good angles, the best first. The score
/// follows Goesele et al., "Multi-view stereo for community photo collections", 2007.
std::vector<int> ChooseNeighbours(std::span<const Viewpoint> views, int view,
                                  std::span<const Probe> probes, int count);

/// An order in which neighbours are close together, so that their maps are still on the device.
std::vector<int> OrderByNeighbours(std::span<const std::vector<int>> neighbours);

}  // namespace rayweld::dense
