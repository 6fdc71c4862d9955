#pragma once

#include <functional>
#include <vector>

#include "dense/device_cache.h"
#include "dense/neighbours.h"
#include "rayweld/dense.h"

namespace rayweld::dense {

/// Gathers the views' maps, and then makes one cloud of them.
class Fusion {
 public:
  /// For maps that did not stay on the device. It reads them, on any thread, and its result puts
  /// them there, packed.
  using MapSource = std::function<std::function<DepthMap()>(int view)>;

  Fusion(Context& context, const Model& model, std::size_t budget_bytes);

  /// `depths` are the map's, on the host.
  void Add(int view, DepthMap map, std::span<const float> depths);

  PointCloud Fuse(const PixelSource& pixels, const MapSource& maps) &&;

 private:
  Context& context_;
  std::vector<Viewpoint> views_;
  std::vector<std::vector<Probe>> probes_;
  DeviceCache<DepthMap> maps_;
};

}  // namespace rayweld::dense
