#include "export/reprojection.h"

#include "math/lens.h"

namespace rayweld {

std::vector<double> ReprojectionErrors(const Model& model) {
  std::vector<Rigid3d> poses;
  std::vector<Intrinsics<double>> lenses;
  for (const View& view : model.views) {
    poses.push_back(ToRigid(view.camera_from_world));
    lenses.push_back(ToIntrinsics(model.cameras[view.camera]));
  }
  std::vector<double> errors;
  errors.reserve(model.observations.size());
  for (std::size_t p = 0; p < model.points.size(); ++p) {
    const auto [x, y, z] = model.points[p].position;
    for (const auto [view, feature] : model.track(p)) {
      const auto [u, v] = model.views[view].pixels[feature];
      errors.push_back(Norm(Project(lenses[view], poses[view] * Vec3d{x, y, z}) - Vec2d{u, v}));
    }
  }
  return errors;
}

}  // namespace rayweld
