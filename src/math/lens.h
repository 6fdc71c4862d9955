// The projection of every supported lens. All but the fisheye are special cases of OpenCV's: with
// (x, y) on the plane z = 1, r2 = x² + y² and d = 1 + k1 r2 + k2 r2²,
//
//   u = fx (x d + 2 p1 x y + p2 (r2 + 2 x²)) + cx
//   v = fy (y d + 2 p2 x y + p1 (r2 + 2 y²)) + cy
//
// The fisheye puts a ray at an angle t from the axis at a distance of
// t (1 + k1 t² + k2 t⁴ + k3 t⁶ + k4 t⁸) focal lengths from the principal point.
#pragma once

#include <algorithm>
#include <cmath>

#include "math/matrix.h"
#include "rayweld/camera.h"

namespace rayweld {

template <class T>
struct Intrinsics {
  T fx = 1, fy = 1, cx = 0, cy = 0, k1 = 0, k2 = 0, p1 = 0, p2 = 0;
  bool fisheye = false;  ///< p1 and p2 then hold k3 and k4.
};

template <class To, class From>
constexpr Intrinsics<To> Cast(const Intrinsics<From>& k) {
  const auto to = [](From value) { return static_cast<To>(value); };
  return {to(k.fx), to(k.fy), to(k.cx), to(k.cy), to(k.k1),
          to(k.k2), to(k.p1), to(k.p2), k.fisheye};
}

constexpr bool HasTwoFocalLengths(Lens lens) { return Describe(lens).focal_count == 2; }

constexpr Intrinsics<double> ToIntrinsics(const Camera& camera) {
  const auto& p = camera.parameters;
  switch (camera.lens) {
    case Lens::kSimplePinhole:
      return {.fx = p[0], .fy = p[0], .cx = p[1], .cy = p[2]};
    case Lens::kPinhole:
      return {.fx = p[0], .fy = p[1], .cx = p[2], .cy = p[3]};
    case Lens::kSimpleRadial:
      return {.fx = p[0], .fy = p[0], .cx = p[1], .cy = p[2], .k1 = p[3]};
    case Lens::kRadial:
      return {.fx = p[0], .fy = p[0], .cx = p[1], .cy = p[2], .k1 = p[3], .k2 = p[4]};
    case Lens::kOpenCv:
    case Lens::kOpenCvFisheye:
      break;
  }
  return {.fx = p[0],
          .fy = p[1],
          .cx = p[2],
          .cy = p[3],
          .k1 = p[4],
          .k2 = p[5],
          .p1 = p[6],
          .p2 = p[7],
          .fisheye = camera.lens == Lens::kOpenCvFisheye};
}

/// The angle from the axis over the distance from it on the plane z = 1, given that distance
/// squared.
template <class T>
constexpr T AnglePerRadius(T r2) {
  if (r2 < T{1e-8F}) return 1 - r2 / 3;
  const T radius = std::sqrt(r2);
  return std::atan(radius) / radius;
}

/// A fisheye's distance from the principal point, over the angle t, given t².
template <class T>
constexpr T FisheyeFactor(const Intrinsics<T>& k, T t2) {
  return 1 + t2 * (k.k1 + t2 * (k.k2 + t2 * (k.p1 + t2 * k.p2)));
}

/// The derivative of that distance by t.
template <class T>
constexpr T FisheyeSlope(const Intrinsics<T>& k, T t2) {
  return 1 + t2 * (3 * k.k1 + t2 * (5 * k.k2 + t2 * (7 * k.p1 + t2 * 9 * k.p2)));
}

template <class T>
constexpr Vec2<T> Distort(const Intrinsics<T>& k, const Vec2<T>& plane) {
  const T x = plane[0];
  const T y = plane[1];
  const T r2 = x * x + y * y;
  if (k.fisheye) {
    const T ratio = AnglePerRadius(r2);
    return plane * (ratio * FisheyeFactor(k, r2 * ratio * ratio));
  }
  const T d = 1 + r2 * (k.k1 + r2 * k.k2);
  return {x * d + 2 * k.p1 * x * y + k.p2 * (r2 + 2 * x * x),
          y * d + 2 * k.p2 * x * y + k.p1 * (r2 + 2 * y * y)};
}

/// The derivative of Distort by the point on the plane.
template <class T>
constexpr Mat<T, 2, 2> DistortionJacobian(const Intrinsics<T>& k, const Vec2<T>& plane) {
  const T x = plane[0];
  const T y = plane[1];
  const T r2 = x * x + y * y;
  if (k.fisheye) {
    const T ratio = AnglePerRadius(r2);
    const T t2 = r2 * ratio * ratio;
    const T around = ratio * FisheyeFactor(k, t2);
    const T outwards = FisheyeSlope(k, t2) / (1 + r2);
    const T excess = r2 > 0 ? (outwards - around) / r2 : 0;
    return {around + excess * x * x, excess * x * y, excess * x * y, around + excess * y * y};
  }
  const T d = 1 + r2 * (k.k1 + r2 * k.k2);
  const T slope = 2 * k.k1 + 4 * k.k2 * r2;
  const T mixed = slope * x * y + 2 * k.p1 * x + 2 * k.p2 * y;
  return {d + slope * x * x + 2 * k.p1 * y + 6 * k.p2 * x, mixed, mixed,
          d + slope * y * y + 2 * k.p2 * x + 6 * k.p1 * y};
}

/// From the camera's frame to pixels.
template <class T>
constexpr Vec2<T> Project(const Intrinsics<T>& k, const Vec3<T>& point) {
  const Vec2<T> distorted = Distort(k, Vec2<T>{point[0], point[1]} / point[2]);
  return {k.fx * distorted[0] + k.cx, k.fy * distorted[1] + k.cy};
}

/// The derivative of Project by the point in the camera's frame.
template <class T>
constexpr Mat<T, 2, 3> ProjectionJacobian(const Intrinsics<T>& k, const Vec3<T>& point) {
  const T inverse_depth = 1 / point[2];
  const Vec2<T> plane = Vec2<T>{point[0], point[1]} * inverse_depth;
  const Mat<T, 2, 2> j = DistortionJacobian(k, plane) * inverse_depth;
  return {k.fx * j[0], k.fx * j[1], -k.fx * Dot(Row(j, 0), plane),
          k.fy * j[2], k.fy * j[3], -k.fy * Dot(Row(j, 1), plane)};
}

/// From pixels to the plane z = 1, by Newton's method. Past the radius where a barrel lens folds
/// back there is no answer, and the result is the last iterate before the fold.
template <class T>
constexpr Vec2<T> Unproject(const Intrinsics<T>& k, const Vec2<T>& pixel) {
  constexpr int kMaxIterations = 12;
  constexpr T kTolerance = sizeof(T) == sizeof(float) ? T{1e-13F} : T{1e-26F};
  const Vec2<T> distorted{(pixel[0] - k.cx) / k.fx, (pixel[1] - k.cy) / k.fy};
  if (k.fisheye) {
    constexpr T kMaxAngle{1.55F};  // The plane ends at a right angle.
    const T radius = std::sqrt(SquaredNorm(distorted));
    T angle = std::min(radius, T{kMaxAngle});
    for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
      const T miss = angle * FisheyeFactor(k, angle * angle) - radius;
      const T slope = FisheyeSlope(k, angle * angle);
      if (miss * miss < kTolerance || !(slope > T{0.05F})) break;
      angle = std::min(angle - miss / slope, T{kMaxAngle});
    }
    return radius > 0 ? distorted * (std::tan(angle) / radius) : distorted;
  }
  Vec2<T> plane = distorted;
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    const Vec2<T> miss = Distort(k, plane) - distorted;
    if (SquaredNorm(miss) < kTolerance) break;
    const Mat<T, 2, 2> j = DistortionJacobian(k, plane);
    const T determinant = j[0] * j[3] - j[1] * j[2];
    if (!(determinant > T{0.05F})) break;
    plane -=
        Vec2<T>{j[3] * miss[0] - j[1] * miss[1], j[0] * miss[1] - j[2] * miss[0]} / determinant;
  }
  return plane;
}

}  // namespace rayweld
