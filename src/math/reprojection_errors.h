// How well a model's points fit its features, on the host.
#pragma once

#include <cstddef>
#include <vector>

#include "math/lens.h"
#include "math/rigid.h"
#include "math/shutter.h"
#include "rayweld/model.h"

namespace rayweld {

/// The model's cameras must stay as they are.
class ReprojectionError {
 public:
  explicit ReprojectionError(const Model& model) : model_(model) {
    for (const View& view : model.views) {
      poses_.push_back(ToRigid(view.camera_from_world));
      lenses_.push_back(ToIntrinsics(model.cameras[view.camera]));
      shutters_.push_back(ToShutter(model.cameras[view.camera], view.velocity));
    }
  }

  /// In pixels.
  double operator()(std::size_t point, const Observation& seen) const {
    const Vec2d pixel{model_.views[seen.view].pixels[seen.feature]};
    const Rigid3d pose = shutters_[seen.view].At(poses_[seen.view], pixel);
    return Norm(Miss(lenses_[seen.view], pose * Vec3d{model_.points[point].position}, pixel));
  }

 private:
  const Model& model_;
  std::vector<Rigid3d> poses_;
  std::vector<Intrinsics<double>> lenses_;
  std::vector<Shutter<double>> shutters_;
};

/// Sets the error_px of each point that has observations.
inline void UpdatePointErrors(Model& model) {
  const ReprojectionError error_of(model);
  for (std::size_t point = 0; point < model.points.size(); ++point) {
    if (model.track(point).empty()) continue;
    double sum = 0;
    for (const Observation& seen : model.track(point)) sum += error_of(point, seen);
    model.points[point].error_px = sum / static_cast<double>(model.track(point).size());
  }
}

}  // namespace rayweld
