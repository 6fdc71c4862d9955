#pragma once

#include <vector>

#include "math/lens.h"
#include "math/random.h"
#include "math/rigid.h"
#include "rayweld/two_view.h"

namespace rayweld {

struct TwoViewSceneOptions {
  int inliers = 200;
  int outliers = 0;
  double noise_px = 0;
  double relief = 1;  ///< 0 puts all points on a plane.
  double baseline = 1;
  double radial = 0;
  std::uint64_t seed = 0;
};

/// Random points seen by two known cameras. The inliers come first.
struct TwoViewScene {
  explicit TwoViewScene(const TwoViewSceneOptions& options) {
    Random random(options.seed, 77);
    camera.parameters[3] = options.radial;
    const Intrinsics<double> k = ToIntrinsics(camera);
    const auto normal = [&] { return Vec3d{random.Normal(), random.Normal(), random.Normal()}; };
    Vec3d direction = normal();
    // A plane that is nearer to one camera at every point has two valid motions; avoid that.
    direction[2] *= 0.3 * options.relief;
    second_from_first = {.rotation = RotationFromVector(0.1 * normal()),
                         .translation = options.baseline * Normalized(direction)};
    const auto observe = [&](const Vec3d& point) {
      const Vec2d noise{random.Normal(), random.Normal()};
      return Cast<float>(Project(k, point) + options.noise_px * noise).entries;
    };
    const auto anywhere = [&] {
      return Vec3d{random.Uniform(-2.5, 2.5), random.Uniform(-2, 2),
                   5 + options.relief * random.Uniform(-1.5, 1.5)};
    };
    for (int i = 0; i < options.inliers + options.outliers; ++i) {
      const Vec3d point = anywhere();
      const Vec3d other = i < options.inliers ? point : anywhere();
      pixels.push_back({.first = observe(point), .second = observe(second_from_first * other)});
    }
  }

  Camera camera = CentredCamera(Lens::kSimpleRadial, 1200, 900, 1000);
  Rigid3d second_from_first;
  std::vector<Correspondence> pixels;
};

}  // namespace rayweld
