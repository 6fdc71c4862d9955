// Every lens: its projection, and what its parameters are. To add one, give it an enumerator and a
// description in rayweld/camera.h, and here a row of LensModels() and, if need be, a projection.
#pragma once

#include <array>
#include <cstdint>

#include "math/projections/closed_form.h"
#include "math/projections/polynomial.h"
#include "rayweld/camera.h"
#include "rayweld/lens_parameters.h"

namespace rayweld {

constexpr int DistortionCount(const LensDescription& lens) {
  return lens.parameter_count - lens.focal_count - 2;
}

enum class Projection : std::uint8_t {
  kPerspective,
  kEquidistant,
  kRational,
  kThinPrism,
  kRadTanThinPrism,
  kFieldOfView,
  kDivision,
  kEnhancedUnified,
  kEquirectangular,
};

constexpr bool IsCommon(Projection projection) { return projection <= Projection::kEquidistant; }

/// Out of line, so that these add nothing to the code and the time of the common ones. Arguments
/// come by value, which lets the caller keep its own in registers.
template <class Use, class... Arguments>
[[gnu::noinline]] HOST_DEVICE auto WithRareProjection(Projection projection, Arguments... given) {
  switch (projection) {
    case Projection::kRational:
      return Use::With(Rational{}, given...);
    case Projection::kThinPrism:
      return Use::With(ThinPrism{}, given...);
    case Projection::kRadTanThinPrism:
      return Use::With(RadTanThinPrism{}, given...);
    case Projection::kFieldOfView:
      return Use::With(FieldOfView{}, given...);
    case Projection::kDivision:
      return Use::With(Division{}, given...);
    case Projection::kEnhancedUnified:
      return Use::With(EnhancedUnified{}, given...);
    default:
      return Use::With(Equirectangular{}, given...);
  }
}

/// Calls Use::With for the struct of that name. Room for few coefficients means a common one.
template <class Use, class T, int kCount, class Argument>
HOST_DEVICE auto WithProjection(Projection projection, const Vec<T, kCount>& distortion,
                                const Argument& argument) {
  if constexpr (kCount == kMaxDistortionCount) {
    if (!IsCommon(projection)) return WithRareProjection<Use>(projection, distortion, argument);
  }
  if (projection == Projection::kEquidistant) return Use::With(Equidistant{}, distortion, argument);
  return Use::With(Perspective{}, distortion, argument);
}

/// The coefficients of distortion are the first ones of its projection, in their order.
struct LensModel {
  Lens lens;
  Projection projection;
  std::array<LensParameter, kMaxLensParameters> parameters;
};

constexpr std::array<LensModel, kLenses.size()> LensModels() {
  using Kind = LensParameterKind;
  constexpr LensParameter kF{"f", Kind::kFocalLength};
  constexpr LensParameter kFx{"fx", Kind::kFocalLength};
  constexpr LensParameter kFy{"fy", Kind::kFocalLength};
  constexpr LensParameter kCx{"cx", Kind::kPrincipalPoint};
  constexpr LensParameter kCy{"cy", Kind::kPrincipalPoint};
  constexpr LensParameter kK{"k", Kind::kRadial};
  constexpr LensParameter kK1{"k1", Kind::kRadial};
  constexpr LensParameter kK2{"k2", Kind::kRadial};
  constexpr LensParameter kK3{"k3", Kind::kRadial};
  constexpr LensParameter kK4{"k4", Kind::kRadial};
  constexpr LensParameter kK5{"k5", Kind::kRadial};
  constexpr LensParameter kP1{"p1", Kind::kTangential};
  constexpr LensParameter kP2{"p2", Kind::kTangential};
  const auto prism = [](const char* name) { return LensParameter{name, Kind::kThinPrism}; };
  const auto radial = [](const char* name) { return LensParameter{name, Kind::kRadial}; };
  return {{
      {Lens::kSimplePinhole, Projection::kPerspective, {kF, kCx, kCy}},
      {Lens::kPinhole, Projection::kPerspective, {kFx, kFy, kCx, kCy}},
      {Lens::kSimpleRadial, Projection::kPerspective, {kF, kCx, kCy, kK}},
      {Lens::kRadial, Projection::kPerspective, {kF, kCx, kCy, kK1, kK2}},
      {Lens::kOpenCv, Projection::kPerspective, {kFx, kFy, kCx, kCy, kK1, kK2, kP1, kP2}},
      {Lens::kOpenCvFisheye, Projection::kEquidistant, {kFx, kFy, kCx, kCy, kK1, kK2, kK3, kK4}},
      {Lens::kFullOpenCv,
       Projection::kRational,
       {kFx, kFy, kCx, kCy, kK1, kK2, kP1, kP2, kK3, kK4, kK5, radial("k6")}},
      {Lens::kFov, Projection::kFieldOfView, {kFx, kFy, kCx, kCy, radial("omega")}},
      {Lens::kSimpleRadialFisheye, Projection::kEquidistant, {kF, kCx, kCy, kK}},
      {Lens::kRadialFisheye, Projection::kEquidistant, {kF, kCx, kCy, kK1, kK2}},
      {Lens::kThinPrismFisheye,
       Projection::kThinPrism,
       {kFx, kFy, kCx, kCy, kK1, kK2, kP1, kP2, kK3, kK4, prism("sx1"), prism("sy1")}},
      {Lens::kRadTanThinPrismFisheye,
       Projection::kRadTanThinPrism,
       {kFx, kFy, kCx, kCy, radial("k0"), kK1, kK2, kK3, kK4, kK5,
        LensParameter{"p0", Kind::kTangential}, kP1, prism("s0"), prism("s1"), prism("s2"),
        prism("s3")}},
      {Lens::kSimpleDivision, Projection::kDivision, {kF, kCx, kCy, kK}},
      {Lens::kDivision, Projection::kDivision, {kFx, kFy, kCx, kCy, kK}},
      {Lens::kSimpleFisheye, Projection::kEquidistant, {kF, kCx, kCy}},
      {Lens::kFisheye, Projection::kEquidistant, {kFx, kFy, kCx, kCy}},
      {Lens::kEucm,
       Projection::kEnhancedUnified,
       {kFx, kFy, kCx, kCy, radial("alpha"), radial("beta")}},
      {Lens::kEquirectangular,
       Projection::kEquirectangular,
       {LensParameter{"w", Kind::kImageSize}, LensParameter{"h", Kind::kImageSize}}},
  }};
}

inline constexpr std::array<LensModel, kLenses.size()> kLensModels = LensModels();

constexpr const LensModel& ModelOf(Lens lens) { return kLensModels.at(static_cast<int>(lens)); }

}  // namespace rayweld
