// How well a model's points fit its features, on the host.
#pragma once

#include <cstddef>
#include <numeric>
#include <vector>

#include "math/lens.h"
#include "math/rigid.h"
#include "rayweld/model.h"

namespace rayweld {

/// In pixels, one for each of the model's observations.
inline std::vector<double> ReprojectionErrors(const Model& model) {
  std::vector<Rigid3d> poses;
  std::vector<Intrinsics<double>> lenses;
  for (const View& view : model.views) {
    poses.push_back(ToRigid(view.camera_from_world));
    lenses.push_back(ToIntrinsics(model.cameras[view.camera]));
  }
  std::vector<double> errors;
  errors.reserve(model.observations.size());
  for (std::size_t point = 0; point < model.points.size(); ++point) {
    const Vec3d position{model.points[point].position};
    for (const auto [view, feature] : model.track(point)) {
      const Vec2d pixel{model.views[view].pixels[feature]};
      errors.push_back(Norm(Project(lenses[view], poses[view] * position) - pixel));
    }
  }
  return errors;
}

/// Sets the error_px of each point that has observations.
inline void UpdatePointErrors(Model& model) {
  const std::vector<double> errors = ReprojectionErrors(model);
  auto first = errors.begin();
  for (std::size_t point = 0; point < model.points.size(); ++point) {
    const std::ptrdiff_t count = std::ssize(model.track(point));
    if (count == 0) continue;
    model.points[point].error_px =
        std::accumulate(first, first + count, 0.0) / static_cast<double>(count);
    first += count;
  }
}

}  // namespace rayweld
