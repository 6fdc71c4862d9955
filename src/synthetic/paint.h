// The scene's colours: courses of stones under flecks of many sizes. Each edge is softened over the
// width of a pixel, and detail below that width fades out, so one sample a pixel does not alias.
#pragma once

#include <algorithm>
#include <cmath>

#include "math/matrix.h"
#include "synthetic/lattice.h"
#include "synthetic/village.h"

namespace rayweld::synthetic {

/// What a pixel covers on a flat surface.
struct Patch {
  Vec2f centre;
  Mat<float, 2, 2> per_pixel;  ///< The derivative of the centre by the pixel's position.

  HOST_DEVICE float WidthAlong(const Vec2f& axis) const {
    return Norm(Transpose(per_pixel) * axis);
  }

  constexpr Patch Mapped(const Mat<float, 2, 2>& map) const {
    return {.centre = map * centre, .per_pixel = map * per_pixel};
  }
};

/// The share of a pixel within a shape, from its centre's depth inside the outline.
constexpr float Coverage(float depth, float pixel_width) {
  const float ramp = Saturate(0.5F + depth / (2 * pixel_width));
  return ramp * ramp * (3 - 2 * ramp);
}

/// 1 while a cell of unit size spans several pixels, and 0 once it spans about two.
HOST_DEVICE inline float Visibility(const Patch& patch) {
  return Saturate(2 - 3 * Norm(patch.per_pixel));
}

/// Rows of stones of unit height and mean length, each with a tint of its own.
HOST_DEVICE inline Vec3f Courses(std::uint64_t key, const Patch& patch, const Vec3f& colour) {
  constexpr float kJoint = 0.035F;
  const int row = Floor(patch.centre[1]);
  const float u = patch.centre[0] + Cell(key + 1, row, 0).Draw(0);
  const auto joint = [&](int index) {
    return static_cast<float>(index) + Cell(key, index, row).Draw(0, 0, 0.6F);
  };
  const int column = u < joint(Floor(u)) ? Floor(u) - 1 : Floor(u);
  const float v = patch.centre[1] - static_cast<float>(row);
  const float inside = Coverage(std::min(u - joint(column), joint(column + 1) - u) - kJoint,
                                patch.WidthAlong({1, 0})) *
                       Coverage(std::min(v, 1 - v) - kJoint, patch.WidthAlong({0, 1}));
  const Cell stone(key, column, row);
  const float warmth = stone.Draw(2, -0.05F, 0.05F);
  const Vec3f tint = colour * stone.Draw(1, 0.78F, 1.25F) + Vec3f{warmth, 0, -warmth};
  return Mix(colour * 0.94F, Mix(colour * 0.7F, tint, inside), Visibility(patch));
}

/// Lays one ellipse, light or dark, in each unit cell.
HOST_DEVICE inline Vec3f Flecks(std::uint64_t key, const Patch& patch, float contrast,
                                const Vec3f& colour) {
  const int i = Floor(patch.centre[0]);
  const int j = Floor(patch.centre[1]);
  const Cell cell(key, i, j);
  const float radius = cell.Draw(0, 0.12F, 0.33F);
  const Vec2f place{static_cast<float>(i) + cell.Draw(1, radius + 0.08F, 0.92F - radius),
                    static_cast<float>(j) + cell.Draw(2, radius + 0.08F, 0.92F - radius)};
  const Vec2f offset = patch.centre - place;
  if (SquaredNorm(offset) > Square(radius + Norm(patch.per_pixel))) return colour;

  const Vec2f squeeze{cell.Draw(3, -1, 1), cell.Draw(4, -1, 1)};
  const Vec2f gradient = offset + squeeze * Dot(squeeze, offset);
  const float distance = std::sqrt(Dot(offset, gradient)) + 1e-6F;
  const float cover = Coverage(radius - distance, patch.WidthAlong(gradient / distance) + 1e-6F);
  const float gain = cell.Draw(5) < 0.5F ? cell.Draw(6, -1, -0.4F) : cell.Draw(6, 0.4F, 1);
  return colour * (1 + gain * contrast * cover * Visibility(patch));
}

/// Smooth noise from 0 to 1, with features of unit size.
constexpr float Cloud(std::uint64_t key, const Vec2f& at) {
  const int i = Floor(at[0]);
  const int j = Floor(at[1]);
  const float u = Coverage(at[0] - static_cast<float>(i) - 0.5F, 0.5F);
  const float v = Coverage(at[1] - static_cast<float>(j) - 0.5F, 0.5F);
  return Mix(Mix(Cell(key, i, j).Draw(0), Cell(key, i + 1, j).Draw(0), u),
             Mix(Cell(key, i, j + 1).Draw(0), Cell(key, i + 1, j + 1).Draw(0), u), v);
}

HOST_DEVICE inline Vec3f BaseColour(const Hit& hit, const Vec2f& at) {
  const Cell house(hit.key, 0, 0);
  if (hit.material == Material::kRoof) {
    return house.Draw(0) < 0.3F
               ? Vec3f{0.36F, 0.46F, 0.56F}
               : Mix(Vec3f{0.74F, 0.36F, 0.26F}, Vec3f{0.78F, 0.52F, 0.34F}, house.Draw(1));
  }
  if (hit.material == Material::kWall) {
    return Mix(Vec3f{0.84F, 0.70F, 0.48F}, Vec3f{0.78F, 0.78F, 0.76F}, house.Draw(2));
  }
  return Mix(Vec3f{0.42F, 0.56F, 0.33F}, Vec3f{0.68F, 0.63F, 0.53F}, Cloud(hit.key + 2, at / 2.5F));
}

/// From 0 to about 1. No two faces have the same pattern.
HOST_DEVICE inline Vec3f SurfaceColour(const Hit& hit, const Patch& patch) {
  const std::uint64_t key = Cell(hit.key, hit.face, 1).key();
  const float stones = hit.material == Material::kGround ? 1.7F : 3.6F;
  Vec3f colour =
      Courses(key, patch.Mapped({0.6F * stones, 0, 0, stones}), BaseColour(hit, patch.centre));
  // Each layer is finer than the last and turned against it, which hides the lattices.
  Patch layer = patch.Mapped({1.3F, 0.6F, -0.6F, 1.3F});
  for (int octave = 0; octave < 5 && Visibility(layer) > 0; ++octave) {
    colour = Flecks(Cell(key, octave, -1).key(), layer, octave == 0 ? 0.2F : 0.42F, colour);
    layer = layer.Mapped({1.7F, 1.2F, -1.2F, 1.7F});
  }
  return colour;
}

}  // namespace rayweld::synthetic
