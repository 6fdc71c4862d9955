// How a pixel depends on the point in the camera's frame and on the intrinsics.
#pragma once

#include <array>

#include "math/lens.h"

namespace rayweld {

/// The intrinsics in a view's step, after its three turns and three shifts. The most often refined
/// come first, so that a solver for few of them works on small blocks.
inline constexpr int kFocal = 0;
inline constexpr int kK1 = 1;
inline constexpr int kK2 = 2;
inline constexpr int kCx = 3;
inline constexpr int kCy = 4;
inline constexpr int kFocalY = 5;

constexpr int SlotOfDistortion(int coefficient) {
  return coefficient < 2 ? kK1 + coefficient : kFocalY + coefficient - 1;
}

/// The widths that the solver is built for: a RadialLens, that with its principal point, any lens
/// of a common projection, and any at all.
inline constexpr int kRadialSlots = kK2 + 1;
inline constexpr int kCentredSlots = kCy + 1;
inline constexpr int kCommonSlots = SlotOfDistortion(kCommonDistortionCount - 1) + 1;
inline constexpr int kIntrinsicSlots = SlotOfDistortion(kMaxDistortionCount - 1) + 1;

/// A perspective lens with one focal length and radial distortion, as most photos have. It takes a
/// faster path than the others, and lacks what its Jacobians do not need.
template <class T>
struct RadialLens {
  T f, k1, k2;
};

constexpr bool IsRadialLens(Lens lens) {
  return ModelOf(lens).projection == Projection::kPerspective && !HasTwoFocalLengths(lens) &&
         DistortionCount(Describe(lens)) <= 2;
}

template <class T, int kCount>
struct GeneralLens {
  Intrinsics<T, kCount> intrinsics;
  bool one_focal_length;
};

template <class T>
struct LensJacobians {
  Mat<T, 2, 3> by_local;
  std::array<Vec2<T>, kIntrinsicSlots> by_slot;
};

/// Project, less the terms that a RadialLens lacks.
constexpr Vec2d ProjectRadially(const Intrinsics<double, kCommonDistortionCount>& k,
                                const Vec3d& local) {
  const Vec2d plane = Vec2d{local[0], local[1]} / local[2];
  const double r2 = SquaredNorm(plane);
  return plane * (k.fx * (1 + r2 * (k.distortion[0] + r2 * k.distortion[1]))) + Vec2d{k.cx, k.cy};
}

template <class T>
constexpr LensJacobians<T> DifferentiateLens(const RadialLens<T>& lens, const Vec3<T>& local) {
  const T inverse_depth = 1 / local[2];
  const T x = local[0] * inverse_depth;
  const T y = local[1] * inverse_depth;
  const T r2 = x * x + y * y;
  const T d = 1 + r2 * (lens.k1 + r2 * lens.k2);
  const T scale = lens.f * inverse_depth;
  const T even = scale * d;
  const T slope = scale * (2 * lens.k1 + 4 * lens.k2 * r2);
  const T inwards = -(even + slope * r2);
  const Vec2<T> plane{x, y};
  return {
      .by_local = {even + slope * x * x, slope * x * y, inwards * x,  //
                   slope * x * y, even + slope * y * y, inwards * y},
      .by_slot = {plane * d, plane * (lens.f * r2), plane * (lens.f * r2 * r2), {1, 0}, {0, 1}}};
}

template <class T, int kCount>
HOST_DEVICE LensJacobians<T> DifferentiateLens(const GeneralLens<T, kCount>& lens,
                                               const Vec3<T>& local) {
  const Intrinsics<T, kCount>& k = lens.intrinsics;
  const ImageJacobians<T> of_image = DifferentiateImage(k, local);
  LensJacobians<T> jacobians{.by_local = k.InPixels(of_image.by_point)};
  auto& by = jacobians.by_slot;
  by[kFocal] = {of_image.image[0], lens.one_focal_length ? of_image.image[1] : 0};
  by[kFocalY] = {0, lens.one_focal_length ? 0 : of_image.image[1]};
  by[kCx] = {1, 0};
  by[kCy] = {0, 1};
  UNROLL for (int i = 0; i < kCount; ++i) {
    by[SlotOfDistortion(i)] = k.InPixels(of_image.by_distortion[i]);
  }
  return jacobians;
}

/// Adds a step's slots of intrinsics, which begin at `first`.
template <int kSlots, int kCount, int kSize>
constexpr void MoveLens(const Vec<double, kSize>& step, int first, bool one_focal_length,
                        Intrinsics<double, kCount>& k) {
  Vec<double, kIntrinsicSlots> change{};
  UNROLL for (int i = 0; i < kSlots; ++i) change[i] = step[first + i];
  k.fx += change[kFocal];
  k.fy += one_focal_length ? change[kFocal] : change[kFocalY];
  k.cx += change[kCx];
  k.cy += change[kCy];
  UNROLL for (int i = 0; i < kCount; ++i) k.distortion[i] += change[SlotOfDistortion(i)];
}

}  // namespace rayweld
