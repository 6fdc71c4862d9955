// A panorama becomes six pinhole views: the faces of a cube around its camera.
#pragma once

#include <optional>
#include <vector>

#include "math/matrix.h"
#include "rayweld/model.h"

namespace rayweld {

struct FacedModel {
  /// With a PINHOLE view for each face in place of each panorama. A feature is in one face.
  Model model;
  /// For each view of the source, and one more: where its own views start.
  std::vector<int> first_views;
  /// For each view, if it is a face.
  std::vector<std::optional<Mat3d>> panorama_from_face;
};

FacedModel SplitIntoFaces(const Model& source);

}  // namespace rayweld
