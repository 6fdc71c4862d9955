// Projections with many coefficients: an ideal one, and then a warp of its image.
#pragma once

#include "math/projections/equidistant.h"
#include "math/projections/perspective.h"

namespace rayweld {

/// A warp of the plane at one point, with its derivatives.
template <class T>
struct Warped {
  Vec2<T> image;
  Mat<T, 2, 2> by_plane;
  std::array<Vec2<T>, kMaxDistortionCount> by_distortion;

  /// The plane times a factor, whose derivative by the squared radius is `slope`.
  static constexpr Warped Scaled(const Vec2<T>& plane, T factor, T slope) {
    return {.image = plane * factor,
            .by_plane = Identity<T, 2>() * factor + plane * Transpose(plane) * (2 * slope)};
  }

  /// Adds (2 p1 x y + p2 (r2 + 2 x²),  2 p2 x y + p1 (r2 + 2 y²)), for these two coefficients.
  constexpr void AddTangential(const Distortion<T>& k, int p1, int p2, const Vec2<T>& plane) {
    const T x = plane[0];
    const T y = plane[1];
    const T r2 = SquaredNorm(plane);
    by_distortion[p1] = {2 * x * y, r2 + 2 * y * y};
    by_distortion[p2] = {r2 + 2 * x * x, 2 * x * y};
    image += by_distortion[p1] * k[p1] + by_distortion[p2] * k[p2];
    const T mixed = 2 * (k[p1] * x + k[p2] * y);
    by_plane +=
        Mat<T, 2, 2>{{2 * k[p1] * y + 6 * k[p2] * x, mixed, mixed, 2 * k[p2] * x + 6 * k[p1] * y}};
  }

  /// Adds a coefficient times a function of the squared radius, along one axis.
  constexpr void AddPrism(const Distortion<T>& k, int s, int axis, const Vec2<T>& plane, T value,
                          T slope) {
    by_distortion[s][axis] = value;
    image[axis] += k[s] * value;
    UNROLL for (int i = 0; i < 2; ++i) by_plane(axis, i) += 2 * k[s] * slope * plane[i];
  }
};

template <class Ideal, class Warp>
struct WarpedProjection {
  template <class T>
  static constexpr bool Sees(const Vec3<T>& point) {
    return Ideal::Sees(point);
  }

  template <class T>
  HOST_DEVICE static Vec2<T> Project(const Distortion<T>& k, const Vec3<T>& point) {
    return Warp::At(k, Ideal::Project(Distortion<T>{}, point)).image;
  }

  template <class T>
  HOST_DEVICE static ImageJacobians<T> Differentiate(const Distortion<T>& k, const Vec3<T>& point) {
    const ImageJacobians<T> ideal = Ideal::Differentiate(Distortion<T>{}, point);
    const Warped<T> warped = Warp::At(k, ideal.image);
    return {warped.image, warped.by_plane * ideal.by_point, warped.by_distortion};
  }

  template <class T>
  HOST_DEVICE static Vec3<T> Unproject(const Distortion<T>& k, const Vec2<T>& image) {
    Vec2<T> plane = image;
    for (int iteration = 0; iteration < Undistorting<T>::kMaxIterations; ++iteration) {
      const Warped<T> warped = Warp::At(k, plane);
      if (!StepTowards(warped.image - image, warped.by_plane, plane)) break;
    }
    return Ideal::Unproject(Distortion<T>{}, plane);
  }
};

/// OpenCV's rational model, with k1 k2 p1 p2 k3 k4 k5 k6. As Perspective, but the radial factor is
/// (1 + k1 r2 + k2 r2² + k3 r2³) / (1 + k4 r2 + k5 r2² + k6 r2³).
struct RationalWarp {
  template <class T>
  static constexpr Warped<T> At(const Distortion<T>& k, const Vec2<T>& plane) {
    const T r2 = SquaredNorm(plane);
    const T inverse = 1 / (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])));
    const T factor = (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) * inverse;
    const T above = k[0] + r2 * (2 * k[1] + r2 * 3 * k[4]);
    const T below = k[5] + r2 * (2 * k[6] + r2 * 3 * k[7]);
    auto warped = Warped<T>::Scaled(plane, factor, (above - factor * below) * inverse);
    Vec2<T> term = plane * inverse;
    UNROLL for (int i = 0; i < 3; ++i) {
      warped.by_distortion[i < 2 ? i : 4] = term *= r2;
      warped.by_distortion[5 + i] = term * -factor;
    }
    warped.AddTangential(k, 2, 3, plane);
    return warped;
  }
};
using Rational = WarpedProjection<Perspective, RationalWarp>;

/// With k1 k2 p1 p2 k3 k4 sx1 sy1: four radial terms, the tangential ones, and (sx1 r2, sy1 r2)
/// (Weng, Cohen and Herniou, "Camera calibration with distortion models and accuracy evaluation",
/// 1992).
struct ThinPrismWarp {
  template <class T>
  static constexpr Warped<T> At(const Distortion<T>& k, const Vec2<T>& plane) {
    const T r2 = SquaredNorm(plane);
    auto warped = Warped<T>::Scaled(plane, 1 + r2 * (k[0] + r2 * (k[1] + r2 * (k[4] + r2 * k[5]))),
                                    k[0] + r2 * (2 * k[1] + r2 * (3 * k[4] + r2 * 4 * k[5])));
    Vec2<T> term = plane;
    UNROLL for (int i = 0; i < 4; ++i) warped.by_distortion[i < 2 ? i : i + 2] = term *= r2;
    warped.AddTangential(k, 2, 3, plane);
    UNROLL for (int axis = 0; axis < 2; ++axis) warped.AddPrism(k, 6 + axis, axis, plane, r2, T{1});
    return warped;
  }
};
using ThinPrism = WarpedProjection<Equidistant, ThinPrismWarp>;

/// Project Aria's Fisheye624, with k0 to k5, p0 p1 and s0 to s3. Six radial terms come first. Their
/// result gets the tangential terms, with p0 for OpenCV's p2, and (s0 r2 + s1 r2², s2 r2 + s3 r2²).
struct RadTanThinPrismWarp {
  template <class T>
  static constexpr Warped<T> At(const Distortion<T>& k, const Vec2<T>& plane) {
    const T t2 = SquaredNorm(plane);
    T factor = 0;
    T slope = 0;
    UNROLL for (int i = 5; i >= 0; --i) {
      factor = (factor + k[i]) * t2;
      slope = slope * t2 + static_cast<T>(i + 1) * k[i];
    }
    const auto radial = Warped<T>::Scaled(plane, 1 + factor, slope);
    const T r2 = SquaredNorm(radial.image);
    Warped<T> warped{.image = radial.image, .by_plane = Identity<T, 2>()};
    warped.AddTangential(k, 7, 6, radial.image);
    UNROLL for (int axis = 0; axis < 2; ++axis) {
      warped.AddPrism(k, 8 + 2 * axis, axis, radial.image, r2, T{1});
      warped.AddPrism(k, 9 + 2 * axis, axis, radial.image, r2 * r2, 2 * r2);
    }
    Vec2<T> term = warped.by_plane * plane;
    UNROLL for (int i = 0; i < 6; ++i) warped.by_distortion[i] = term *= t2;
    warped.by_plane = warped.by_plane * radial.by_plane;
    return warped;
  }
};
using RadTanThinPrism = WarpedProjection<Equidistant, RadTanThinPrismWarp>;

}  // namespace rayweld
