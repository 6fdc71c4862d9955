#pragma once

#include "math/projections/projection.h"

namespace rayweld {

/// Brown and Conrady's distortion as OpenCV has it, with coefficients k1 k2 p1 p2. With (x, y) on
/// the plane z = 1, r2 = x² + y² and d = 1 + k1 r2 + k2 r2², the image is
///
///   (x d + 2 p1 x y + p2 (r2 + 2 x²),  y d + 2 p2 x y + p1 (r2 + 2 y²)).
///
/// A point behind the camera is not seen, but has the image of its opposite, as in a BAL problem.
struct Perspective {
  template <class T>
  static constexpr bool Sees(const Vec3<T>& point) {
    return point[2] > 0;
  }

  template <class T>
  static constexpr Vec2<T> Project(const auto& k, const Vec3<T>& point) {
    return Distort(k, Vec2<T>{point[0], point[1]} / point[2]);
  }

  template <class T>
  static constexpr ImageJacobians<T> Differentiate(const auto& k, const Vec3<T>& point) {
    const T inverse_depth = 1 / point[2];
    const Vec2<T> plane = Vec2<T>{point[0], point[1]} * inverse_depth;
    const T x = plane[0];
    const T y = plane[1];
    const T r2 = x * x + y * y;
    const Mat<T, 2, 2> j = ByPlane(k, plane) * inverse_depth;
    ImageJacobians<T> jacobians{.image = Distort(k, plane),
                                .by_point = {j[0], j[1], -Dot(Row(j, 0), plane),  //
                                             j[2], j[3], -Dot(Row(j, 1), plane)}};
    jacobians.by_distortion[0] = plane * r2;
    jacobians.by_distortion[1] = plane * (r2 * r2);
    jacobians.by_distortion[2] = Vec2<T>{2 * x * y, r2 + 2 * y * y};
    jacobians.by_distortion[3] = Vec2<T>{r2 + 2 * x * x, 2 * x * y};
    return jacobians;
  }

  template <class T>
  HOST_DEVICE static Vec3<T> Unproject(const auto& k, const Vec2<T>& image) {
    Vec2<T> plane = image;
    for (int iteration = 0; iteration < Undistorting<T>::kMaxIterations; ++iteration) {
      if (!StepTowards(Distort(k, plane) - image, ByPlane(k, plane), plane)) break;
    }
    return Normalized(Homogeneous(plane));
  }

 private:
  template <class T>
  static constexpr Vec2<T> Distort(const auto& k, const Vec2<T>& plane) {
    const T x = plane[0];
    const T y = plane[1];
    const T r2 = x * x + y * y;
    const T d = 1 + r2 * (k[0] + r2 * k[1]);
    return {x * d + 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x),
            y * d + 2 * k[3] * x * y + k[2] * (r2 + 2 * y * y)};
  }

  /// The derivative of Distort.
  template <class T>
  static constexpr Mat<T, 2, 2> ByPlane(const auto& k, const Vec2<T>& plane) {
    const T x = plane[0];
    const T y = plane[1];
    const T r2 = x * x + y * y;
    const T d = 1 + r2 * (k[0] + r2 * k[1]);
    const T slope = 2 * k[0] + 4 * k[1] * r2;
    const T mixed = slope * x * y + 2 * k[2] * x + 2 * k[3] * y;
    return {d + slope * x * x + 2 * k[2] * y + 6 * k[3] * x, mixed, mixed,
            d + slope * y * y + 2 * k[3] * x + 6 * k[2] * y};
  }
};

}  // namespace rayweld
