#include "rayweld/lens_parameters.h"

#include <algorithm>

#include "math/lens_models.h"

namespace rayweld {
namespace {

constexpr LensParameterKind kFocal = LensParameterKind::kFocalLength;
constexpr LensParameterKind kCentre = LensParameterKind::kPrincipalPoint;

constexpr bool AgreesWithItsModel(const LensDescription& description) {
  const LensModel& model = ModelOf(description.lens);
  for (int i = 0; i < kMaxLensParameters; ++i) {
    const auto [name, kind] = model.parameters[i];
    if (name.empty() != (i >= description.parameter_count)) return false;
    if (name.empty() || kind == LensParameterKind::kImageSize) continue;
    const int from_centre = i - description.focal_count;
    if ((kind == kFocal) != (from_centre < 0)) return false;
    if ((kind == kCentre) != (from_centre == 0 || from_centre == 1)) return false;
  }
  return model.lens == description.lens &&
         DistortionCount(description) <=
             (IsCommon(model.projection) ? kCommonDistortionCount : kMaxDistortionCount);
}

static_assert(std::ranges::all_of(kLenses, AgreesWithItsModel));

}  // namespace

std::span<const LensParameter> ParametersOf(Lens lens) {
  return std::span(ModelOf(lens).parameters).first(Describe(lens).parameter_count);
}

}  // namespace rayweld
