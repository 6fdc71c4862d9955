#pragma once

#include "math/factor.h"
#include "math/matrix.h"

namespace rayweld {

/// The point with the least sum of squared distances to some lines. With A = I - d dᵀ for the line
/// through p along d, it solves (Σ A) x = Σ A p.
class LineCrossing {
 public:
  /// `direction` is of unit length.
  constexpr void Add(const Vec3d& through, const Vec3d& direction) {
    const Mat3d across = Identity<double, 3>() - direction * Transpose(direction);
    normal_ += across;
    right_side_ += across * through;
  }

  /// False if the lines are parallel.
  HOST_DEVICE bool Solve(Vec3d& point) const {
    point = right_side_;
    return SolvePositive(normal_, point);
  }

 private:
  Mat3d normal_{};
  Vec3d right_side_{};
};

}  // namespace rayweld
