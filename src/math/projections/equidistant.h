#pragma once

#include <algorithm>
#include <cmath>

#include "math/projections/projection.h"

namespace rayweld {

/// A fisheye, with coefficients k1 k2 k3 k4. A ray at an angle t from the axis, of up to 180°, has
/// its image at the radius t (1 + k1 t² + k2 t⁴ + k3 t⁶ + k4 t⁸) (Kannala and Brandt, "A generic
/// camera model and calibration method for conventional, wide-angle, and fish-eye lenses", 2006).
struct Equidistant {
  /// The image of the direction straight back would be a whole circle.
  template <class T>
  static constexpr bool Sees(const Vec3<T>& point) {
    return point[2] > 0 || Square(point[0]) + Square(point[1]) > 0;
  }

  template <class T>
  HOST_DEVICE static Vec2<T> Project(const auto& k, const Vec3<T>& point) {
    const Vec2<T> across{point[0], point[1]};
    const T r2 = SquaredNorm(across);
    const T ratio = AnglePerRadius(r2, point[2]);
    return across * (ratio * RadiusPerAngle(k, r2 * ratio * ratio));
  }

  /// With r the point's distance from the axis, t changes by (z dr - r dz) / (r² + z²). That moves
  /// the image outwards; a move around the axis is only scaled.
  template <class T>
  HOST_DEVICE static ImageJacobians<T> Differentiate(const auto& k, const Vec3<T>& point) {
    const T x = point[0];
    const T y = point[1];
    const T z = point[2];
    const T r2 = x * x + y * y;
    const T ratio = AnglePerRadius(r2, z);
    const T t2 = r2 * ratio * ratio;
    const T around = ratio * RadiusPerAngle(k, t2);
    const T slope = Slope(k, t2) / (r2 + z * z);
    const T excess = r2 > 0 ? (slope * z - around) / r2 : 0;
    ImageJacobians<T> jacobians{
        .image = {around * x, around * y},
        .by_point = {around + excess * x * x, excess * x * y, -slope * x,  //
                     excess * x * y, around + excess * y * y, -slope * y}};
    Vec2<T> term{ratio * x, ratio * y};
    UNROLL for (int i = 0; i < 4; ++i) jacobians.by_distortion[i] = term *= t2;
    return jacobians;
  }

  template <class T>
  HOST_DEVICE static Vec3<T> Unproject(const auto& k, const Vec2<T>& image) {
    // Radians. The search starts in front, as a polynomial that was fitted there may fold behind.
    constexpr T kMaxStart{1.55F};
    constexpr T kMaxAngle{3.14F};  // Just short of straight back.
    const T radius = Norm(image);
    T angle = std::min(radius, T{kMaxStart});
    for (int iteration = 0; iteration < Undistorting<T>::kMaxIterations; ++iteration) {
      const T miss = angle * RadiusPerAngle(k, angle * angle) - radius;
      const T slope = Slope(k, angle * angle);
      if (miss * miss < Undistorting<T>::kTolerance || !(slope > Undistorting<T>::kMinSlope)) break;
      angle = std::min(angle - miss / slope, T{kMaxAngle});
    }
    const T scale = radius > 0 ? std::sin(angle) / radius : 0;
    return {scale * image[0], scale * image[1], std::cos(angle)};
  }

 private:
  /// t / r, given r².
  template <class T>
  HOST_DEVICE static T AnglePerRadius(T r2, T z) {
    constexpr T kOnAxis{1e-16F};  // Radians, squared. Within it t = r / z, even for a double.
    if (z > 0 && r2 < kOnAxis * z * z) return 1 / z;
    const T r = std::sqrt(r2);
    return std::atan2(r, z) / r;
  }

  /// The image's radius over t, given t².
  template <class T>
  static constexpr T RadiusPerAngle(const auto& k, T t2) {
    return 1 + t2 * (k[0] + t2 * (k[1] + t2 * (k[2] + t2 * k[3])));
  }

  /// The derivative of that radius by t.
  template <class T>
  static constexpr T Slope(const auto& k, T t2) {
    return 1 + t2 * (3 * k[0] + t2 * (5 * k[1] + t2 * (7 * k[2] + t2 * 9 * k[3])));
  }
};

}  // namespace rayweld
