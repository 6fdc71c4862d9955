// Cameras for tests, and their formulas, written apart from the library's.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "math/random.h"
#include "math/rigid.h"
#include "rayweld/camera.h"

namespace rayweld {

/// COLMAP's lens formula. The fisheye's goes on past a right angle.
inline Vec2d ReferencePixel(const Camera& camera, const Vec3d& local) {
  std::array<double, 8> k{};  // fx fy cx cy k1 k2 p1 p2
  const int skipped = 2 - Describe(camera.lens).focal_count;
  k[0] = camera.parameters[0];
  for (int i = 0; i < Describe(camera.lens).parameter_count; ++i)
    k[i + skipped] = camera.parameters[i];
  if (camera.lens == Lens::kOpenCvFisheye) {
    const double angle = AngleBetween(local, Vec3d{0, 0, 1});
    const double azimuth = std::atan2(local[1], local[0]);
    double radius = angle;
    for (int i = 0; i < 4; ++i) radius += k[4 + i] * std::pow(angle, 3 + 2 * i);
    return {k[0] * radius * std::cos(azimuth) + k[2], k[1] * radius * std::sin(azimuth) + k[3]};
  }
  const double x = local[0] / local[2];
  const double y = local[1] / local[2];
  const double r2 = x * x + y * y;
  const double d = 1 + k[4] * r2 + k[5] * r2 * r2;
  return {k[0] * (x * d + 2 * k[6] * x * y + k[7] * (r2 + 2 * x * x)) + k[2],
          k[1] * (y * d + 2 * k[7] * x * y + k[6] * (r2 + 2 * y * y)) + k[3]};
}

/// It sees the whole sphere, without a fold. A pixel is about 0.2° wide.
inline Camera WideFisheye() {
  Camera camera = CentredCamera(Lens::kOpenCvFisheye, 1600, 1600, 270);
  const std::array distortion{-0.01, 4e-4, -2e-5, 1e-6};
  for (int i = 0; i < 4; ++i) camera.parameters[4 + i] = distortion[i];
  return camera;
}

/// A camera of any lens in which no two parameters are equal, and none is zero.
inline Camera UnevenCamera(Lens lens) {
  Camera camera =
      lens == Lens::kOpenCvFisheye ? WideFisheye() : CentredCamera(lens, 1200, 900, 900);
  if (lens == Lens::kEquirectangular) return camera;
  camera.parameters[0] *= 0.95;
  if (lens == Lens::kOpenCvFisheye) return camera;
  const std::array distortion{-0.2,  0.03,   0.004, -0.002, 0.011, -0.006,
                              0.007, -0.003, 0.005, -0.001, 0.002, 0.008};
  const int first = Describe(lens).focal_count + 2;
  for (int i = first; i < Describe(lens).parameter_count; ++i) {
    camera.parameters[i] = distortion.at(i - first);
  }
  if (lens == Lens::kFov) camera.parameters[4] = 0.9;
  if (lens == Lens::kEucm) camera.parameters = {855, 900, 599.5, 449.5, 0.6, 1.1};
  return camera;
}

/// A unit bearing between two angles from the axis.
inline Vec3d RandomBearing(Random& random, double least_deg, double most_deg) {
  const double angle = Radians(random.Uniform(least_deg, most_deg));
  const double azimuth = random.Uniform(0, 2 * std::numbers::pi);
  return {std::sin(angle) * std::cos(azimuth), std::sin(angle) * std::sin(azimuth),
          std::cos(angle)};
}

}  // namespace rayweld
