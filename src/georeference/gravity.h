// Which way is down in a model, and how well that is known.
#pragma once

#include <span>

#include "math/matrix.h"
#include "rayweld/alignment.h"

namespace rayweld {

struct Gravity {
  Vec3d down{};
  double deviation_rad = 0;  ///< About each level axis, when all goes well.
  TiltSource source = TiltSource::kScene;
};

/// From a drone's gimbal if its angles agree with the model, and else from the scene. `photos` is
/// empty, or has an entry for each view.
Gravity FindGravity(Context& context, const Model& model, std::span<const PhotoMetadata> photos);

/// By how much a model that is turned so has gravity away from -z.
double TiltDeg(const Gravity& gravity, const Mat3d& rotation);

}  // namespace rayweld
