#include "dense/viewpoints.h"

#include <algorithm>
#include <cmath>

#include "base/require.h"
#include "formats/colmap/records.h"
#include "math/lens.h"

namespace rayweld::dense {

Viewpoint Viewpoint::AtLevel(int level) const {
  Viewpoint small = *this;
  small.width = std::max(1, width >> level);
  small.height = std::max(1, height >> level);
  const double x = 1.0 * small.width / width;
  const double y = 1.0 * small.height / height;
  small.calibration = Mat3d{x, 0, (x - 1) / 2, 0, y, (y - 1) / 2, 0, 0, 1} * calibration;
  return small;
}

Vec3d Viewpoint::Lift(double x, double y, double depth) const {
  const Vec3d ray{(x - calibration[2]) / calibration[0], (y - calibration[5]) / calibration[4], 1};
  return centre + Transpose(camera_from_world.rotation) * (depth * ray);
}

bool Viewpoint::Sees(const Vec3d& point) const {
  const Vec3d h = calibration * (camera_from_world * point);
  return h[2] > 0 && h[0] >= 0 && h[1] >= 0 && h[0] < width * h[2] && h[1] < height * h[2];
}

std::vector<Viewpoint> ViewpointsOf(const Model& model) {
  constexpr double kMostPixels = 1 << 27;  // So that an int counts the floats of a normal map.
  colmap::RequireConsistent(model);
  std::vector<Viewpoint> viewpoints;
  for (const View& view : model.views) {
    const Camera& camera = model.cameras[view.camera];
    Require(camera.lens == Lens::kPinhole || camera.lens == Lens::kSimplePinhole,
            "the camera of {} is {}, and not a pinhole; undistort the photos first", view.name,
            Describe(camera.lens).name);
    Require(
        camera.width > 0 && camera.height > 0 && 1.0 * camera.width * camera.height <= kMostPixels,
        "the camera of {} is {}x{}; shrink the photos to under {:.0f} megapixels", view.name,
        camera.width, camera.height, kMostPixels / 1e6);
    const Intrinsics<double> k = ToIntrinsics(camera);
    const Rigid3d pose = ToRigid(view.camera_from_world);
    const Mat3d calibration{k.fx, 0, k.cx, 0, k.fy, k.cy, 0, 0, 1};
    Require(std::isfinite(Norm(Centre(pose)) + Norm(calibration)) && k.fx * k.fy != 0,
            "the pose or the focal length of {} is not one; leave that view out", view.name);
    viewpoints.push_back({pose, Centre(pose), calibration, camera.width, camera.height});
  }
  return viewpoints;
}

void RequireImages(const Model& model, std::span<const ImageView> images, const char* what) {
  Require(images.size() == model.views.size(), "there are {} {} for {} views; pass one for each",
          images.size(), what, model.views.size());
  for (std::size_t i = 0; i < images.size(); ++i) {
    const Camera& camera = model.cameras[model.views[i].camera];
    Require(images[i].width == camera.width && images[i].height == camera.height,
            "among the {}, that of {} is {}x{} and its camera {}x{}; pass them in the views' order",
            what, model.views[i].name, images[i].width, images[i].height, camera.width,
            camera.height);
  }
}

PixelSource BorrowPixels(const Model& model, std::span<const ImageView> images,
                         std::span<const ImageView> masks) {
  RequireImages(model, images, "images");
  if (!masks.empty()) RequireImages(model, masks, "masks");
  return [images, masks](int view) {
    return ViewPixels{images[view], masks.empty() ? std::nullopt : std::optional(masks[view])};
  };
}

}  // namespace rayweld::dense
