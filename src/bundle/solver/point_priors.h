// Beliefs about where some points are. Each adds Σ weight (position - mean)² / 2 to the cost.
#pragma once

#include "math/matrix.h"
#include "rayweld/buffer.h"

namespace rayweld {

struct PointBelief {
  int point;
  Vec3d mean;
  Vec3d weight;

  constexpr Vec3d Gradient(const Vec3d& position) const {
    const Vec3d offset = position - mean;
    return {weight[0] * offset[0], weight[1] * offset[1], weight[2] * offset[2]};
  }
};

struct PointPriors {
  static constexpr int kNone = -1;
  Span<const PointBelief> beliefs;
  Span<const int> of_point;  ///< An index into those, or kNone. Empty if there are none at all.

  /// Null for a point without one.
  HOST_DEVICE const PointBelief* Find(int point) const {
    return of_point.empty() || of_point[point] == kNone ? nullptr : &beliefs[of_point[point]];
  }
};

}  // namespace rayweld
