#pragma once

#include <vector>

#include "math/matrix.h"
#include "rayweld/dense.h"
#include "rayweld/photos.h"

namespace rayweld {

/// The viewer's frame: most of the scene lies within 1 of the origin, and y is the photos' up.
struct ViewerFrame {
  Vec3d centre;
  double radius = 1;
  Mat3d axes = Identity<double, 3>();

  Vec3d Place(const Vec3d& world) const { return axes * (world - centre) / radius; }
};

/// A view's id is its photo's index plus 1. A dense cloud counts in place of the model's points.
ViewerFrame FitViewerFrame(const Model& model, const std::vector<PhotoNote>& photos,
                           const PointCloud& dense = {});

}  // namespace rayweld
