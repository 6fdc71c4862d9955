// SIFT on the sphere; see atlas.h.
#pragma once

#include <optional>

#include "math/matrix.h"
#include "rayweld/sift.h"

namespace rayweld {

/// Keeps its chart of the sphere for as long as the panoramas have one size.
class SphereSearch {
 public:
  explicit SphereSearch(Context& context) : context_(context) {}

  /// As SiftExtractor::Extract. The mask may have any size.
  void Extract(SiftExtractor& extractor, const ImageView& panorama, FeatureSet& features, int slot,
               const std::optional<ImageView>& mask);

 private:
  Context& context_;
  int width_ = 0;
  int height_ = 0;
  Buffer<Vec2f> sources_;
  Image owned_;
};

}  // namespace rayweld
