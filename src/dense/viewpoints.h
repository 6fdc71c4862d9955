// The views of a model as the dense steps need them.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "math/rigid.h"
#include "rayweld/image.h"
#include "rayweld/model.h"

namespace rayweld::dense {

struct Viewpoint {
  Rigid3d camera_from_world;
  Vec3d centre;
  Mat3d calibration;
  int width = 0;
  int height = 0;

  double focal_px() const { return std::sqrt(std::abs(calibration[0] * calibration[4])); }
  Vec3d axis() const { return Row(camera_from_world.rotation, 2); }
  /// The same view, halved so many times.
  Viewpoint AtLevel(int level) const;
  /// The point at a depth.
  Vec3d Lift(double x, double y, double depth) const;
  bool Sees(const Vec3d& point) const;
};

/// Throws unless the model is sound, and all of its cameras are pinholes.
std::vector<Viewpoint> ViewpointsOf(const Model& model);

struct ViewPixels {
  ImageView image;
  std::optional<ImageView> mask;
  std::shared_ptr<const void> owner;
};

/// Called from any thread, and perhaps more than once for a view.
using PixelSource = std::function<ViewPixels(int view)>;

/// Throws unless there is one for each view, of its size.
void RequireImages(const Model& model, std::span<const ImageView> images, const char* what);

PixelSource BorrowPixels(const Model& model, std::span<const ImageView> images,
                         std::span<const ImageView> masks = {});

}  // namespace rayweld::dense
