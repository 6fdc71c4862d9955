#include "export/report/viewer_frame.h"

#include <algorithm>
#include <cmath>

#include "image/orientation.h"
#include "math/rank.h"
#include "math/rigid.h"

namespace rayweld {
namespace {

double Quantile(const std::vector<double>& values, double part) {
  return Ranked(values, static_cast<std::size_t>(part * (values.size() - 1)));
}

}  // namespace

ViewerFrame FitViewerFrame(const Model& model, const std::vector<PhotoNote>& photos,
                           const PointCloud& dense) {
  ViewerFrame frame;
  const std::size_t count = dense.points.empty() ? model.points.size() : dense.points.size();
  if (count == 0 || model.views.empty()) return frame;
  constexpr std::size_t kSamples = 4096;
  std::vector<double> values(std::min(kSamples, count));
  const auto sample = [&](std::size_t i) {
    const std::size_t point = i * count / values.size();
    if (dense.points.empty()) return Vec3d{model.points[point].position};
    return Cast<double>(Vec3f{dense.points[point].position}) + Vec3d{dense.origin};
  };
  for (int axis = 0; axis < 3; ++axis) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = sample(i)[axis];
    frame.centre[axis] = Quantile(values, 0.5);
  }
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = Norm(sample(i) - frame.centre);
  frame.radius = std::max(Quantile(values, 0.9), 1e-12);

  Vec3d up{};
  Vec3d back{};
  // People tilt a camera up and down but keep it level, so up is at right angles to its sides.
  Mat3d sideways = Identity<double, 3>() * (0.002 * model.views.size());
  for (const View& view : model.views) {
    const Orientation turn{photos.at(view.id - 1).metadata.orientation, 1, 1};
    const auto [x, y] = turn.ToStored(0.0, -1.0);
    const double hand = std::copysign(1.0, model.cameras[view.camera].parameters[0]);
    const Mat3d world_from_camera = Transpose(ToRigid(view.camera_from_world).rotation);
    up += world_from_camera * Vec3d{hand * x, y, 0};
    const Vec3d side = world_from_camera * Vec3d{y, -hand * x, 0};
    sideways += side * Transpose(side);
    back += world_from_camera * Vec3d{0, 0, -1};
  }
  up = Inverse(sideways) * up;
  const Vec3d right = Cross(up, back);
  if (Norm(right) > 1e-9) {
    const Vec3d x = Normalized(right);
    const Vec3d y = Normalized(up);
    frame.axes = Transpose(FromColumns(x, y, Cross(x, y)));
  }
  return frame;
}

}  // namespace rayweld
