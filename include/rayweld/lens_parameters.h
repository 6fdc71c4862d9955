// What the parameters of each lens are.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "rayweld/camera.h"

namespace rayweld {

enum class LensParameterKind : std::uint8_t {
  kFocalLength,     ///< In pixels.
  kPrincipalPoint,  ///< In pixels.
  kRadial,          ///< A coefficient of distortion that moves a pixel along its radius.
  kTangential,      ///< A coefficient of the distortion that a decentred lens causes.
  kThinPrism,       ///< A coefficient of the distortion that a tilted sensor causes.
  kImageSize,       ///< Of a panorama, in pixels. It is never refined.
};

struct LensParameter {
  std::string_view name;  ///< As COLMAP has it, such as "fx" or "k1".
  LensParameterKind kind = LensParameterKind::kFocalLength;
};

/// In the order of Camera::parameters.
std::span<const LensParameter> ParametersOf(Lens lens);

}  // namespace rayweld
