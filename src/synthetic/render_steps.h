// Textures filter themselves, so a pixel needs more than one ray only where its neighbours see
// another face or another light.
#pragma once

#include <cstdint>

#include "image/pixel.h"
#include "math/lens.h"
#include "math/random.h"
#include "math/rigid.h"
#include "math/shutter.h"
#include "runtime/step.h"
#include "synthetic/paint.h"
#include "synthetic/village.h"

namespace rayweld::synthetic {

struct Sample {
  Vec3f colour;
  std::uint32_t region;  ///< Equal for samples of one face in one light.
};

struct Eye {
  Village village;
  Intrinsics<float> intrinsics;
  Rigid<float> world_from_camera;
  Shutter<float> shutter;

  HOST_DEVICE Sample Look(const Vec2f& pixel) const {
    const Vec3f sky{0.74F, 0.83F, 0.93F};
    const Vec3f to_sun{-0.48F, -0.36F, 0.8F};
    Mat3f axes = world_from_camera.rotation;
    Vec3f origin = world_from_camera.translation;
    if (shutter.rolls()) {
      axes = RotationFromVector(shutter.angular * shutter.TimeOf(pixel)) * axes;
      origin += shutter.linear * shutter.TimeOf(pixel);
    }
    const Vec3f bearing = Unproject(intrinsics, pixel);
    const Ray ray{.origin = origin, .direction = axes * bearing};
    const Hit hit = Trace(village, ray);
    if (hit.material == Material::kSky) return {.colour = sky, .region = 0};

    const Vec3f point = ray.origin + ray.direction * hit.distance;
    const Vec3f across = hit.material == Material::kGround
                             ? Vec3f{1, 0, 0}
                             : Normalized(Vec3f{-hit.normal[1], hit.normal[0], 0});
    const Vec3f up = Cross(hit.normal, across);
    // How far the point slides in its plane for one pixel's step (Igehy, "Tracing Ray
    // Differentials", 1999).
    const auto slide = [&](const Vec3f& turn) {
      return (turn - ray.direction * (Dot(hit.normal, turn) / Dot(hit.normal, ray.direction))) *
             hit.distance;
    };
    // A step along one axis of the image leaves the other's coordinate as it is.
    const Mat<float, 2, 3> j = ProjectionJacobian(intrinsics, bearing);
    const Vec3f along_x = Cross(Row(j, 1), bearing);
    const float area = Dot(Row(j, 0), along_x);
    const Vec3f per_x = slide(axes * along_x / area);
    const Vec3f per_y = slide(axes * Cross(bearing, Row(j, 0)) / area);
    const Vec3f surface =
        village.is_modern && hit.material == Material::kWall
            ? BaseColour(hit, {})
            : SurfaceColour(hit, {.centre = {Dot(point, across), Dot(point, up)},
                                  .per_pixel = {Dot(per_x, across), Dot(per_y, across),
                                                Dot(per_x, up), Dot(per_y, up)}});

    const float facing = Dot(hit.normal, to_sun);
    const bool sunlit =
        facing > 0 &&
        Trace(village, {.origin = point + hit.normal * 2e-3F, .direction = to_sun}).material ==
            Material::kSky;
    const float sun = sunlit ? facing : 0;
    const Vec3f lit{surface[0] * (0.60F + 0.52F * sun), surface[1] * (0.63F + 0.46F * sun),
                    surface[2] * (0.72F + 0.30F * sun)};
    const float depth = hit.distance * std::abs(bearing[2]);
    return {.colour = Mix(lit, sky, depth / kHorizon),
            .region = static_cast<std::uint32_t>(hit.key + 2 * hit.face + (sunlit ? 1 : 0))};
  }
};

struct SamplePixels {
  Eye eye;
  int width;
  Span<Sample> samples;

  int size() const { return static_cast<int>(samples.size()); }
  HOST_DEVICE void operator()(int i) const {
    const int y = i / width;
    samples[i] = eye.Look({static_cast<float>(i % width), static_cast<float>(y)});
  }
};

struct SampleDepths {
  Eye eye;
  MutableImageView depths;

  constexpr int size() const { return depths.width * depths.height; }
  HOST_DEVICE void operator()(int i) const {
    const int y = i / depths.width;
    const Vec3f bearing = Unproject(eye.intrinsics, Cast<float>(Vec2<int>{i % depths.width, y}));
    const Hit hit = Trace(
        eye.village, {eye.world_from_camera.translation, eye.world_from_camera.rotation * bearing});
    static_cast<float*>(depths.data)[i] =
        hit.material == Material::kSky ? 0 : hit.distance * bearing[2];
  }
};

/// Smooths the borders between regions, adds noise and rounds.
struct DevelopPixels {
  Eye eye;
  Span<const Sample> samples;
  std::uint64_t noise_seed;
  float noise_levels;
  MutableImageView photo;

  int size() const { return static_cast<int>(samples.size()); }

  HOST_DEVICE void operator()(int i) const {
    const int x = i % photo.width;
    const int y = i / photo.width;
    const Vec3f colour = IsOnBorder(x, y) ? Supersample(x, y) : samples[i].colour;
    // Four uniform draws with a variance of 1/4 each add up to nearly normal noise.
    const Cell draws(noise_seed, x, y);
    float noise = 0;
    for (unsigned k = 0; k < 4; ++k) noise += draws.Draw(k, -0.866F, 0.866F);
    for (int c = 0; c < 3; ++c) {
      photo.row(y)[3 * x + c] = FromLevel<std::uint8_t>(255 * colour[c] + noise * noise_levels);
    }
  }

  HOST_DEVICE bool IsOnBorder(int x, int y) const {
    const int i = y * photo.width + x;
    const auto differs = [&](int step) { return samples[i + step].region != samples[i].region; };
    return (x > 0 && differs(-1)) || (x + 1 < photo.width && differs(1)) ||
           (y > 0 && differs(-photo.width)) || (y + 1 < photo.height && differs(photo.width));
  }

  /// Seven rays on a lattice that is symmetric about the pixel's centre.
  HOST_DEVICE Vec3f Supersample(int x, int y) const {
    constexpr int kRays = 7;
    constexpr float kSpacing = 1.4F / kRays;
    Vec3f sum{};
    for (int k = -3; k <= 3; ++k) {
      const int row = (2 * k + 3 + kRays) % kRays - 3;
      sum += eye.Look({static_cast<float>(x) + kSpacing * static_cast<float>(k),
                       static_cast<float>(y) + kSpacing * static_cast<float>(row)})
                 .colour;
    }
    return sum / float{kRays};
  }
};

}  // namespace rayweld::synthetic
