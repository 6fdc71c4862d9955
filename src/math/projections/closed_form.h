// Projections with up to two coefficients, whose inverses need no iteration.
#pragma once

#include <algorithm>
#include <cmath>

#include "math/projections/equidistant.h"

namespace rayweld {

/// The image (x, y) / depth, given the derivatives of that depth by the point and by coefficients.
template <class T>
constexpr ImageJacobians<T> OverDepth(const Vec3<T>& point, T depth, const Vec3<T>& by_point,
                                      const Vec2<T>& by_coefficient) {
  const Vec2<T> image = Vec2<T>{point[0], point[1]} / depth;
  const Vec2<T> by_depth = -image / depth;
  ImageJacobians<T> jacobians{.image = image, .by_point = by_depth * Transpose(by_point)};
  UNROLL for (int i = 0; i < 2; ++i) {
    jacobians.by_point(i, i) += 1 / depth;
    jacobians.by_distortion[i] = by_depth * by_coefficient[i];
  }
  return jacobians;
}

/// The image's radius is atan(2 tan(omega / 2) r / z) / omega (Devernay and Faugeras, "Straight
/// lines have to be straight", 2001). That is an ideal fisheye's view of a stretched scene.
struct FieldOfView {
  template <class T>
  static constexpr bool Sees(const Vec3<T>& point) {
    return Equidistant::Sees(point);
  }

  template <class T>
  HOST_DEVICE static Vec2<T> Project(const Distortion<T>& k, const Vec3<T>& point) {
    const T omega = Omega(k);
    return Equidistant::Project(Distortion<T>{}, Stretched(point, 2 * std::tan(omega / 2))) / omega;
  }

  template <class T>
  HOST_DEVICE static ImageJacobians<T> Differentiate(const Distortion<T>& k, const Vec3<T>& point) {
    const T omega = Omega(k);
    const T stretch = 2 * std::tan(omega / 2);
    const auto ideal = Equidistant::Differentiate(Distortion<T>{}, Stretched(point, stretch));
    ImageJacobians<T> jacobians{.image = ideal.image / omega, .by_point = ideal.by_point / omega};
    const Vec2<T> by_stretch = jacobians.by_point * Vec3<T>{{point[0], point[1], 0}};
    jacobians.by_distortion[0] = by_stretch * (1 + Square(stretch / 2)) - jacobians.image / omega;
    UNROLL for (int i = 0; i < 4; ++i) jacobians.by_point(i / 2, i % 2) *= stretch;
    return jacobians;
  }

  template <class T>
  HOST_DEVICE static Vec3<T> Unproject(const Distortion<T>& k, const Vec2<T>& image) {
    const T omega = Omega(k);
    const Vec3<T> stretched = Equidistant::Unproject(Distortion<T>{}, image * omega);
    return Normalized(Stretched(stretched, 1 / (2 * std::tan(omega / 2))));
  }

 private:
  template <class T>
  HOST_DEVICE static T Omega(const Distortion<T>& k) {
    constexpr T kLeast{1e-7F};  // Radians. The lens is then a pinhole, even for a double.
    return std::abs(k[0]) < kLeast ? kLeast : k[0];
  }

  template <class T>
  static constexpr Vec3<T> Stretched(const Vec3<T>& point, T stretch) {
    return {point[0] * stretch, point[1] * stretch, point[2]};
  }
};

/// The image (x, y) is that of the direction (x, y, 1 + k r2) (Fitzgibbon, "Simultaneous linear
/// estimation of multiple view geometry and lens distortion", 2001).
struct Division {
  template <class T>
  static constexpr bool Sees(const Vec3<T>& point) {
    return point[2] > 0;
  }

  template <class T>
  HOST_DEVICE static Vec2<T> Project(const Distortion<T>& k, const Vec3<T>& point) {
    return Differentiate(k, point).image;
  }

  /// A pincushion has no image beyond some angle. There the root stays just above zero.
  template <class T>
  HOST_DEVICE static ImageJacobians<T> Differentiate(const Distortion<T>& k, const Vec3<T>& point) {
    const T r2 = Square(point[0]) + Square(point[1]);
    const T z = point[2];
    const T root = std::sqrt(std::max(z * z - 4 * k[0] * r2, T{1e-6F} * (r2 + z * z)));
    const T across = -2 * k[0] / root;
    return OverDepth(point, (z + root) / 2,
                     {across * point[0], across * point[1], (1 + z / root) / 2}, {-r2 / root, 0});
  }

  template <class T>
  HOST_DEVICE static Vec3<T> Unproject(const Distortion<T>& k, const Vec2<T>& image) {
    return Normalized(Vec3<T>{{image[0], image[1], 1 + k[0] * SquaredNorm(image)}});
  }
};

/// The image is (x, y) / (alpha d + (1 - alpha) z), with d² = beta (x² + y²) + z² (Khomutenko,
/// Garcia and Martinet, "An enhanced unified camera model", 2016).
struct EnhancedUnified {
  template <class T>
  static constexpr bool Sees(const Vec3<T>& point) {
    return Equidistant::Sees(point);
  }

  template <class T>
  HOST_DEVICE static Vec2<T> Project(const Distortion<T>& k, const Vec3<T>& point) {
    return Differentiate(k, point).image;
  }

  template <class T>
  HOST_DEVICE static ImageJacobians<T> Differentiate(const Distortion<T>& k, const Vec3<T>& point) {
    const T alpha = k[0];
    const T beta = k[1];
    const T r2 = Square(point[0]) + Square(point[1]);
    const T z = point[2];
    const T d = std::sqrt(beta * r2 + z * z);
    const T slope = alpha / d;
    return OverDepth(point, alpha * d + (1 - alpha) * z,
                     {slope * beta * point[0], slope * beta * point[1], slope * z + 1 - alpha},
                     {d - z, slope * r2 / 2});
  }

  template <class T>
  HOST_DEVICE static Vec3<T> Unproject(const Distortion<T>& k, const Vec2<T>& image) {
    const T alpha = k[0];
    const T r2 = k[1] * SquaredNorm(image);
    const T root = std::sqrt(std::max(1 - (2 * alpha - 1) * r2, T{0}));
    return Normalized(
        Vec3<T>{{image[0], image[1], (1 - alpha * alpha * r2) / (alpha * root + 1 - alpha)}});
  }
};

/// The image is the longitude, which is 0 straight ahead, and the latitude, which rises downwards.
struct Equirectangular {
  template <class T>
  static constexpr bool Sees(const Vec3<T>& point) {
    return Square(point[0]) + Square(point[2]) > 0;
  }

  template <class T>
  HOST_DEVICE static Vec2<T> Project(const Distortion<T>& /*k*/, const Vec3<T>& point) {
    return {std::atan2(point[0], point[2]),
            std::atan2(point[1], std::sqrt(Square(point[0]) + Square(point[2])))};
  }

  template <class T>
  HOST_DEVICE static ImageJacobians<T> Differentiate(const Distortion<T>& k, const Vec3<T>& point) {
    const T x = point[0];
    const T y = point[1];
    const T z = point[2];
    const T r2 = x * x + z * z;
    const T rise = 1 / (std::sqrt(r2) * (r2 + y * y));
    return {.image = Project(k, point),
            .by_point = {z / r2, 0, -x / r2, -x * y * rise, r2 * rise, -z * y * rise}};
  }

  template <class T>
  HOST_DEVICE static Vec3<T> Unproject(const Distortion<T>& /*k*/, const Vec2<T>& image) {
    const T radius = std::cos(image[1]);
    return {radius * std::sin(image[0]), std::sin(image[1]), radius * std::cos(image[0])};
  }
};

}  // namespace rayweld
