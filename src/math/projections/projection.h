// A projection takes a point in the camera's frame to the image, in focal lengths from the
// principal point. It is given the lens's coefficients of distortion, and zero for the others:
//
//   Sees(point)                    Whether the point lies in a direction that has an image.
//   Project(distortion, point)     The image. The point need not be of unit length.
//   Differentiate(same)            That, and its derivatives by the point and by each coefficient.
//   Unproject(distortion, image)   The unit bearing. Past the radius where a lens folds back there
//                                  is none, and the result is where Newton's method met the fold.
#pragma once

#include <array>

#include "math/matrix.h"

namespace rayweld {

/// As many as RAD_TAN_THIN_PRISM_FISHEYE has.
inline constexpr int kMaxDistortionCount = 12;
/// As many as Perspective and Equidistant have, which serve nearly all photos.
inline constexpr int kCommonDistortionCount = 4;

template <class T>
using Distortion = Vec<T, kMaxDistortionCount>;

template <class T>
struct ImageJacobians {
  Vec2<T> image;
  Mat<T, 2, 3> by_point;
  std::array<Vec2<T>, kMaxDistortionCount> by_distortion;
};

/// When Newton's method stops undoing distortion.
template <class T>
struct Undistorting {
  static constexpr int kMaxIterations = 12;  ///< It converges quadratically, but for at a fold.
  /// Focal lengths, squared: a little above the rounding of T.
  static constexpr T kTolerance = sizeof(T) == sizeof(float) ? T{1e-13F} : T{1e-26F};
  /// The lens's magnification, which is 1 on its axis and 0 at a fold, where a step would diverge.
  static constexpr T kMinSlope{0.05F};
};

/// One step of it in the plane. Returns false, without a step, at the solution or at a fold.
template <class T>
constexpr bool StepTowards(const Vec2<T>& miss, const Mat<T, 2, 2>& j, Vec2<T>& plane) {
  if (SquaredNorm(miss) < Undistorting<T>::kTolerance) return false;
  const T determinant = j[0] * j[3] - j[1] * j[2];
  if (!(determinant > Undistorting<T>::kMinSlope)) return false;
  plane -= Vec2<T>{j[3] * miss[0] - j[1] * miss[1], j[0] * miss[1] - j[2] * miss[0]} / determinant;
  return true;
}

}  // namespace rayweld
