// Which view paints each triangle: the one that sees it largest, unless its neighbours have another
// that is nearly as good (Lempitsky and Ivanov, "Seamless mosaicing of image-based texture maps",
// 2007).
#pragma once

#include <span>
#include <vector>

#include "dense/viewpoints.h"
#include "rayweld/mesh.h"

namespace rayweld::dense {

inline constexpr int kNone = -1;

/// A view, for the vertices of a mesh.
class Projector {
 public:
  Projector(const Viewpoint& view, const Mesh& mesh)
      : turn_(Cast<float>(view.calibration * view.camera_from_world.rotation)),
        centre_(Cast<float>(view.centre - Vec3d{mesh.origin})) {}

  const Vec3f& centre() const { return centre_; }
  /// The pixel and the depth.
  Vec3f operator()(const std::array<float, 3>& vertex) const {
    const Vec3f h = turn_ * (Vec3f{vertex} - centre_);
    return {h[0] / h[2], h[1] / h[2], h[2]};
  }

 private:
  Mat3f turn_;
  Vec3f centre_;
};

/// For each triangle, the one across each of its edges, or kNone.
using Adjacency = std::vector<std::array<int, 3>>;
Adjacency FindAdjacency(Context& context, const Mesh& mesh);

/// A view for each triangle that has all of its corners in the picture, or kNone.
std::vector<int> ChooseViews(Context& context, const Mesh& mesh, const Adjacency& adjacency,
                             std::span<const Viewpoint> views, const PixelSource& pixels);

}  // namespace rayweld::dense
