// A mapper's work on a scene takes time in proportion to all of its images. So each small scene of
// a large job gets a mapper of its own, in which images, cameras and pairs are numbered afresh.
#pragma once

#include <vector>

#include "sfm/mapper_context.h"

namespace rayweld {

/// A connected component of a view graph. All lists rise.
struct Component {
  std::vector<int> images;
  std::vector<int> pairs;  ///< All between those images.
  std::vector<int> edges;
};

/// Of the edges between open images and of the frames of `capture`, the one with most images first.
std::vector<Component> FindComponents(const MatchedFeatures& matched, const Capture& capture,
                                      const HostViewGraph& graph, const std::vector<bool>& is_open);

class ComponentMapper {
 public:
  ComponentMapper(const MapperContext& whole, const Capture& capture, const Component& component);
  ComponentMapper(const ComponentMapper&) = delete;
  ComponentMapper& operator=(const ComponentMapper&) = delete;
  ~ComponentMapper() = default;

  const MapperContext& mapper() const { return mapper_; }
  Capture PartOf(const Capture& capture) const;
  HostViewGraph PartOf(const HostViewGraph& graph) const;
  /// Gives a model's views and cameras the ids that they have in the whole.
  void Renumber(Model& model) const;

 private:
  const MatchedFeatures& whole_;
  const Component& component_;
  std::vector<int> cameras_;
  std::size_t all_cameras_;
  HostKeypoints keypoints_;
  HostMatches matches_;
  DeviceMatches on_device_;
  MapperContext mapper_;
};

}  // namespace rayweld
