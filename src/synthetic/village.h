// The scene's shape: a plane, and at most one gabled house on each square plot of it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "math/matrix.h"
#include "synthetic/lattice.h"

namespace rayweld::synthetic {

inline constexpr float kPlotSide = 4;
inline constexpr float kSkyline = 3.9F;  ///< No roof is higher.
inline constexpr float kHorizon = 200;   ///< No ray goes further.

struct Ray {
  Vec3f origin;
  Vec3f direction;  ///< Of about unit length.
};

enum class Material : std::uint8_t { kSky, kGround, kWall, kRoof };

struct Hit {
  float distance = kHorizon;  ///< In lengths of the ray's direction.
  Material material = Material::kSky;
  Vec3f normal{0, 0, 1};
  std::uint64_t key = 0;  ///< Of the house, or of the ground.
  int face = 0;
};

struct Village {
  std::uint64_t key;
  bool houses;
  bool is_modern;  ///< Walls are plain, and each house has a mast.
};

/// A thin upright cylinder around the origin, up to the skyline.
HOST_DEVICE inline bool HitMast(const Vec3f& origin, const Vec3f& direction, Hit& hit) {
  constexpr float kRadius = 0.07F;
  const Vec2f from{origin[0], origin[1]};
  const Vec2f along{direction[0], direction[1]};
  const float nearest = -Dot(from, along) / SquaredNorm(along);
  const float inside = Square(kRadius) - SquaredNorm(from + along * nearest);
  if (!(inside > 0)) return false;
  const float distance = nearest - std::sqrt(inside / SquaredNorm(along));
  const Vec3f point = origin + direction * distance;
  if (distance <= 0 || distance >= hit.distance || point[2] > kSkyline) return false;
  hit = {distance, Material::kRoof, Vec3f{point[0], point[1], 0} / kRadius, hit.key, 6};
  return true;
}

/// A house is convex, so the ray is inside it from the last plane that it enters to the first
/// that it leaves.
HOST_DEVICE inline bool HitHouse(const Village& village, int i, int j, const Ray& ray, Hit& hit) {
  const Cell plot(village.key, i, j);
  if (plot.Draw(0) < 0.15F) return false;
  const float half_length = plot.Draw(1, 0.9F, 1.45F);
  const float half_width = plot.Draw(2, 0.65F, 1.0F);
  const float eaves = plot.Draw(3, 1.0F, 3.0F);
  const Vec2f along = Normalized(Vec2f{plot.Draw(4, -1, 1), plot.Draw(5, -1, 1)});
  const Vec3f base{(static_cast<float>(i) + plot.Draw(6, 0.45F, 0.55F)) * kPlotSide,
                   (static_cast<float>(j) + plot.Draw(7, 0.45F, 0.55F)) * kPlotSide, 0};
  const Vec3f origin = ray.origin - base;
  const bool has_mast = village.is_modern && HitMast(origin, ray.direction, hit);

  const float roof = 0.6F * half_width + 0.8F * eaves;
  const std::array<Vec3f, 6> normals{{{along[0], along[1], 0},
                                      {-along[0], -along[1], 0},
                                      {-along[1], along[0], 0},
                                      {along[1], -along[0], 0},
                                      {-0.6F * along[1], 0.6F * along[0], 0.8F},
                                      {0.6F * along[1], -0.6F * along[0], 0.8F}}};
  const std::array<float, 6> offsets{half_length, half_length, half_width, half_width, roof, roof};
  Hit entry{.distance = 0, .key = plot.key()};
  float exit = hit.distance;
  UNROLL for (int face = 0; face < 6; ++face) {
    const float slope = Dot(normals[face], ray.direction);
    const float crossing = (offsets[face] - Dot(normals[face], origin)) / slope;
    if (!std::signbit(slope)) {
      exit = crossing < exit ? crossing : exit;
    } else if (crossing > entry.distance) {
      entry.distance = crossing;
      entry.normal = normals[face];
      entry.face = face;
    }
    if (entry.distance >= exit) return has_mast;
  }
  if (entry.distance == 0) return has_mast;
  entry.material = entry.face < 4 ? Material::kWall : Material::kRoof;
  hit = entry;
  return true;
}

/// Visits the plots that the ray crosses below the skyline, nearest first (Amanatides and Woo,
/// "A Fast Voxel Traversal Algorithm for Ray Tracing", 1987).
HOST_DEVICE inline Hit Trace(const Village& village, const Ray& ray) {
  Hit hit{.key = village.key};
  const float height = ray.origin[2];
  const float climb = ray.direction[2];
  const float to_skyline = (kSkyline - height) / climb;
  if (climb < 0 && height > 0 && -height / climb < kHorizon) {
    hit.distance = -height / climb;
    hit.material = Material::kGround;
  }
  float distance = climb < 0 && to_skyline > 0 ? to_skyline : 0;
  const float last = climb > 0 ? std::min(to_skyline, hit.distance) : hit.distance;
  if (!village.houses || !(distance < last)) return hit;

  const Vec3f start = (ray.origin + ray.direction * distance) / kPlotSide;
  int i = Floor(start[0]);
  int j = Floor(start[1]);
  const int step_i = std::signbit(ray.direction[0]) ? -1 : 1;
  const int step_j = std::signbit(ray.direction[1]) ? -1 : 1;
  while (distance < last && !HitHouse(village, i, j, ray, hit)) {
    const auto leave = [&](int axis, int plot, int step) {
      const auto edge = static_cast<float>(step > 0 ? plot + 1 : plot);
      return (edge * kPlotSide - ray.origin[axis]) / ray.direction[axis];
    };
    const float leave_i = leave(0, i, step_i);
    const float leave_j = leave(1, j, step_j);
    if (leave_i < leave_j) {
      distance = leave_i;
      i += step_i;
    } else {
      distance = leave_j;
      j += step_j;
    }
  }
  return hit;
}

}  // namespace rayweld::synthetic
