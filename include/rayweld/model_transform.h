// Moves a whole model.
#pragma once

#include "rayweld/model.h"

namespace rayweld {

/// x' = R (scale x) + t.
struct Similarity {
  double scale = 1;
  Pose motion;
};

/// Moves the points and the views, and with them the rigs' baselines and the views' velocities.
void TransformModel(Model& model, const Similarity& new_from_old);

}  // namespace rayweld
