#include "sfm/checks/pose_uncertainty.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "math/factor.h"
#include "sfm/rig/frames.h"

namespace rayweld {

std::vector<double> EstimatePoseDeviations(const MapperContext& mapper, const Scene& scene) {
  const std::size_t least_views = std::min(3, scene.CountPlaced());
  const TracksByImage points_of(mapper.cpu(), scene.tracks, scene.images());
  std::vector<double> deviations(scene.images());
  mapper.cpu().ForEach(scene.images(), [&](int image) {
    const std::optional<Rigid3d>& pose = scene.poses[image];
    if (!pose) return;
    const Intrinsics<double> k = scene.IntrinsicsOf(image);
    Mat<double, 6, 6> normal{};
    double squared_errors = 0;
    std::size_t used = 0;
    for (const int point : points_of[image]) {
      if (used == kPoseCheckPoints) break;  // More would only make a sound pose more certain.
      if (scene.tracks[point].size() < least_views) continue;
      ++used;
      const Observation seen = *std::ranges::find(scene.tracks[point], image, &Observation::view);
      const Vec3d local = *pose * scene.points[point];
      const Mat<double, 2, 3> by_shift = MissJacobian(k, local, mapper.matched.Pixel(seen));
      const Mat<double, 2, 3> by_turn = by_shift * Skew(local);
      Mat<double, 2, 6> jacobian{};
      for (int i = 0; i < Mat<double, 2, 3>::kSize; ++i) {
        jacobian(i / 3, i % 3) = by_turn[i];
        jacobian(i / 3, 3 + i % 3) = by_shift[i];
      }
      normal += Transpose(jacobian) * jacobian;
      squared_errors += SquaredNorm(scene.ErrorOf(point, image, mapper.matched.Pixel(seen)));
    }
    deviations[image] = std::numeric_limits<double>::infinity();
    const double freedoms = 2 * static_cast<double>(used) - 6;
    if (freedoms <= 0 || !FactorCholesky(normal)) return;
    double variance = 0;
    for (int axis = 0; axis < 3; ++axis)
      variance += SquaredNorm(SolveLower(normal, Column(Identity<double, 6>(), axis)));
    deviations[image] = std::sqrt(variance * squared_errors / freedoms);
  });
  for (const std::vector<int>& images : MountedImages(scene)) {
    double least = std::numeric_limits<double>::infinity();
    for (const int image : images) least = std::min(least, deviations[image]);
    for (const int image : images) deviations[image] = least;
  }
  return deviations;
}

}  // namespace rayweld
