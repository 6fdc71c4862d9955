// Between pixels and directions in the camera's frame, for any lens of math/lens_models.h. Nothing
// here or in its callers assumes that a camera looks forwards only.
#pragma once

#include <cmath>
#include <numbers>

#include "math/lens_models.h"

namespace rayweld {

/// A Camera's lens, in the form that both back ends compute with. That of a panorama has its
/// pixels for each radian as focal lengths.
template <class T, int kCount = kMaxDistortionCount>
struct Intrinsics {
  T fx = 1, fy = 1, cx = 0, cy = 0;
  Vec<T, kCount> distortion{};
  Projection projection = Projection::kPerspective;

  /// Between pixels and the image of a projection.
  constexpr Vec2<T> ToPixel(const Vec2<T>& image) const {
    return {fx * image[0] + cx, fy * image[1] + cy};
  }
  constexpr Vec2<T> ToImage(const Vec2<T>& pixel) const {
    return {(pixel[0] - cx) / fx, (pixel[1] - cy) / fy};
  }
  /// The derivative of a pixel, from that of its image.
  template <int kColumns>
  constexpr Mat<T, 2, kColumns> InPixels(Mat<T, 2, kColumns> derivative) const {
    UNROLL for (int i = 0; i < kColumns; ++i) {
      derivative(0, i) *= fx;
      derivative(1, i) *= fy;
    }
    return derivative;
  }
};

template <class To, class From, int kCount>
constexpr Intrinsics<To, kCount> Cast(const Intrinsics<From, kCount>& k) {
  const auto to = [](From value) { return static_cast<To>(value); };
  return {to(k.fx), to(k.fy), to(k.cx), to(k.cy), Cast<To>(k.distortion), k.projection};
}

constexpr bool HasTwoFocalLengths(Lens lens) { return Describe(lens).focal_count == 2; }

inline Intrinsics<double> ToIntrinsics(const Camera& camera) {
  const LensDescription& lens = Describe(camera.lens);
  const auto& p = camera.parameters;
  if (camera.lens == Lens::kEquirectangular) {
    return {.fx = p[0] / (2 * std::numbers::pi),
            .fy = p[1] / std::numbers::pi,
            .cx = (p[0] - 1) / 2,
            .cy = (p[1] - 1) / 2,
            .projection = Projection::kEquirectangular};
  }
  const int cx = lens.focal_count;
  Intrinsics<double> k{.fx = p[0],
                       .fy = p[cx - 1],
                       .cx = p[cx],
                       .cy = p[cx + 1],
                       .projection = ModelOf(camera.lens).projection};
  for (int i = 0; i < DistortionCount(lens); ++i) k.distortion[i] = p[cx + 2 + i];
  return k;
}

/// The four things that WithProjection can ask of a projection.
namespace lens_use {
struct Sees {
  HOST_DEVICE static bool With(auto lens, const auto& /*k*/, const auto& point) {
    return lens.Sees(point);
  }
};
struct Project {
  HOST_DEVICE static auto With(auto lens, const auto& k, const auto& point) {
    return lens.Project(k, point);
  }
};
struct Differentiate {
  HOST_DEVICE static auto With(auto lens, const auto& k, const auto& point) {
    return lens.Differentiate(k, point);
  }
};
struct Unproject {
  HOST_DEVICE static auto With(auto lens, const auto& k, const auto& image) {
    return lens.Unproject(k, image);
  }
};
}  // namespace lens_use

/// Cheirality: whether the lens looks in the direction of a point in the camera's frame.
template <class T, int kCount>
HOST_DEVICE bool Sees(const Intrinsics<T, kCount>& k, const Vec3<T>& point) {
  return WithProjection<lens_use::Sees>(k.projection, k.distortion, point);
}

/// From the camera's frame to pixels.
template <class T, int kCount>
HOST_DEVICE Vec2<T> Project(const Intrinsics<T, kCount>& k, const Vec3<T>& point) {
  return k.ToPixel(WithProjection<lens_use::Project>(k.projection, k.distortion, point));
}

template <class T, int kCount>
HOST_DEVICE ImageJacobians<T> DifferentiateImage(const Intrinsics<T, kCount>& k,
                                                 const Vec3<T>& point) {
  return WithProjection<lens_use::Differentiate>(k.projection, k.distortion, point);
}

/// The derivative of Project by the point in the camera's frame.
template <class T, int kCount>
HOST_DEVICE Mat<T, 2, 3> ProjectionJacobian(const Intrinsics<T, kCount>& k, const Vec3<T>& point) {
  return k.InPixels(DifferentiateImage(k, point).by_point);
}

/// From pixels to a unit bearing in the camera's frame.
template <class T, int kCount>
HOST_DEVICE Vec3<T> Unproject(const Intrinsics<T, kCount>& k, const Vec2<T>& pixel) {
  return WithProjection<lens_use::Unproject>(k.projection, k.distortion, k.ToImage(pixel));
}

/// A panorama's rows are stretched towards the poles. This undoes that, for the x of a difference
/// from `pixel` or of its derivative.
template <class T, int kCount, int kColumns>
HOST_DEVICE Mat<T, 2, kColumns> OnSphere(const Intrinsics<T, kCount>& k, const Vec2<T>& pixel,
                                         Mat<T, 2, kColumns> change) {
  if (k.projection != Projection::kEquirectangular) return change;
  const T shrink = std::cos(k.ToImage(pixel)[1]);
  UNROLL for (int i = 0; i < kColumns; ++i) change(0, i) *= shrink;
  return change;
}

/// The reprojection error: from an observed pixel to the image of a point in the camera's frame.
/// In a panorama it takes the short way across the seam, and counts in pixels of the equator.
template <class T, int kCount>
HOST_DEVICE Vec2<T> Miss(const Intrinsics<T, kCount>& k, const Vec3<T>& point,
                         const Vec2<T>& pixel) {
  Vec2<T> miss = Project(k, point) - pixel;
  if (k.projection == Projection::kEquirectangular) {
    const T width = 2 * std::numbers::pi_v<T> * k.fx;
    miss[0] -= width * std::rint(miss[0] / width);
  }
  return OnSphere(k, pixel, miss);
}

/// The derivative of Miss by the point.
template <class T, int kCount>
HOST_DEVICE Mat<T, 2, 3> MissJacobian(const Intrinsics<T, kCount>& k, const Vec3<T>& point,
                                      const Vec2<T>& pixel) {
  return OnSphere(k, pixel, ProjectionJacobian(k, point));
}

/// The area of the image, in focal lengths squared, for each steradian around a unit bearing. It is
/// 1 on the axis, and negative where the lens has folded back.
template <class T>
HOST_DEVICE T Magnification(const Intrinsics<T>& k, const Vec3<T>& bearing) {
  const Mat<T, 2, 3> j = DifferentiateImage(k, bearing).by_point;
  return Dot(Cross(Row(j, 0), Row(j, 1)), bearing);
}

}  // namespace rayweld
