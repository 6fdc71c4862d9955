#pragma once

#include "math/matrix.h"

namespace rayweld {

/// A view with a known position. A list of them is in the order in which the photos were taken.
struct Station {
  int view = 0;
  Vec3d centre{};  ///< In the model.
  Vec3d place{};   ///< On the map.
  Vec3d deviation{1, 1, 1};
  bool is_deviation_stated = false;
  bool has_height = true;
  bool is_outlier = false;
  bool follows_pause = false;  ///< Its altitude may have another offset than the one before.
  bool follows_jump = false;   ///< It has been seen to.
};

}  // namespace rayweld
