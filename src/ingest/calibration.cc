#include "rayweld/calibration.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>
#include <string>

#include "base/require.h"
#include "formats/colmap/records.h"
#include "math/lens_kinds.h"
#include "rayweld/lens_parameters.h"

namespace rayweld {
namespace {

/// In lengths of the longer side. A fisheye has 0.25.
constexpr double kShortestFocal = 0.05;
/// How far one term of distortion may move a corner, in multiples of its distance from the centre.
/// Real terms stay near or below 1, and a pixel coordinate in their place gives tens or hundreds.
constexpr double kMostDistortion = 5;
constexpr double kMostRationalTerm = 1e4;

/// Such as "f,cx,cy,k".
std::string Layout(Lens lens) {
  std::string names;
  for (const LensParameter& parameter : ParametersOf(lens)) {
    names.append(names.empty() ? "" : ",").append(parameter.name);
  }
  return names;
}

/// Offers the lens models that `fits`, if there are any, and else `otherwise`.
template <class Fits>
std::string Remedy(const Fits& fits, std::string_view otherwise) {
  std::string names;
  for (const LensDescription& lens : kLenses) {
    if (!fits(lens)) continue;
    names += fmt::format("{}{} ({})", names.empty() ? "" : " or ", lens.name, Layout(lens.lens));
  }
  return names.empty() ? std::string(otherwise) : "they fit " + names + ", so name that model";
}

/// The power of the radius in the relative shift that a term of a polynomial causes.
int PowerOfRadius(Lens lens, int index) {
  const std::span<const LensParameter> parameters = ParametersOf(lens);
  if (parameters[index].kind != LensParameterKind::kRadial) return 1;
  const auto earlier = static_cast<int>(std::ranges::count(
      parameters.first(index), LensParameterKind::kRadial, &LensParameter::kind));
  // The rational model starts again in its denominator.
  return 2 * ((lens == Lens::kFullOpenCv ? earlier % 3 : earlier) + 1);
}

/// For the lenses whose coefficients are defined on a range.
std::optional<std::string> OutOfRange(const Camera& camera) {
  const Distortion<double> k = ToIntrinsics(camera).distortion;
  if (camera.lens == Lens::kFov && !(std::abs(k[0]) < std::numbers::pi)) {
    return fmt::format("omega is {:g}, and not an angle below pi radians", k[0]);
  }
  const bool suits_eucm = k[0] >= 0 && k[0] <= 1 && k[1] > 0;
  if (camera.lens == Lens::kEucm && !suits_eucm) {
    return fmt::format("alpha is {:g} and beta {:g}, and not 0 to 1 and above 0", k[0], k[1]);
  }
  return std::nullopt;
}

std::optional<std::string> Absurdity(const Camera& camera) {
  if (IsPanorama(camera)) {
    if (camera.parameters[0] == camera.width && camera.parameters[1] == camera.height)
      return std::nullopt;
    return "they are not its width and height";
  }
  const LensDescription& lens = Describe(camera.lens);
  const auto& values = camera.parameters;
  const double fx = values[0];
  const double fy = values[lens.focal_count - 1];
  const double cx = values[lens.focal_count];
  const double cy = values[lens.focal_count + 1];
  if (!(std::min(fx, fy) > kShortestFocal * std::max(camera.width, camera.height))) {
    return fmt::format("the focal length is {:g} pixels", std::min(fx, fy));
  }
  if (cx <= 0 || cx >= camera.width || cy <= 0 || cy >= camera.height) {
    return "the principal point lies outside it";
  }
  if (auto problem = OutOfRange(camera)) return problem;
  // The two polynomials of a rational model may both be large, and cancel.
  const double most = camera.lens == Lens::kFullOpenCv ? kMostRationalTerm : kMostDistortion;
  // At the farthest corner, but within 45 degrees: beyond that, the terms of a wide lens grow
  // large and cancel.
  const double radius = std::min(
      1.0, std::hypot(std::max(cx, camera.width - cx) / fx, std::max(cy, camera.height - cy) / fy));
  for (int i = lens.focal_count + 2; i < lens.parameter_count; ++i) {
    const double shift = values[i] * std::pow(radius, PowerOfRadius(camera.lens, i));
    if (!(std::abs(shift) <= most)) {
      return fmt::format("a coefficient of distortion is {:g}", values[i]);
    }
  }
  return std::nullopt;
}

bool IsDigit(char letter) { return letter >= '0' && letter <= '9'; }

/// Numbers are parted by commas or by blanks. A list that uses both, as "216,5 120 90" does, may
/// hold decimal commas.
std::optional<std::vector<double>> ParseNumbers(std::string_view list) {
  std::vector<double> values;
  bool has_comma_within_digits = false;
  bool has_gap_without_comma = false;
  for (std::size_t at = 0;;) {
    const std::size_t start = list.find_first_not_of(", \t\r\n", at);
    if (start == std::string_view::npos) break;
    if (!values.empty()) {
      const std::string_view gap = list.substr(at, start - at);
      if (gap.empty()) return std::nullopt;
      has_comma_within_digits |= gap == "," && IsDigit(list[start]);
      has_gap_without_comma |= gap.find(',') == std::string_view::npos;
    }
    const std::string_view rest = list.substr(list[start] == '+' ? start + 1 : start);
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), values.emplace_back());
    if (error != std::errc()) return std::nullopt;
    at = end - list.begin();
  }
  if (values.empty() || (has_comma_within_digits && has_gap_without_comma)) return std::nullopt;
  return values;
}

}  // namespace

std::optional<Lens> FindLens(std::string_view name) {
  std::string upper(name);
  for (char& letter : upper) {
    if (letter >= 'a' && letter <= 'z') letter += 'A' - 'a';
  }
  return LensNamed(upper);
}

std::vector<double> ParseCameraParameters(std::string_view list, Lens lens) {
  std::optional<std::vector<double>> values = ParseNumbers(list);
  Require(values.has_value(),
          "the camera parameters are \"{}\"; pass numbers with decimal points and with commas "
          "between them, such as 1200.5,960,540,0.01",
          list);
  CheckCameraParameters(*values, lens);
  for (int i = 0; const LensParameter& parameter : ParametersOf(lens)) {
    if (parameter.kind == LensParameterKind::kPrincipalPoint) (*values)[i] -= colmap::kPixelShift;
    ++i;
  }
  return *values;
}

void CheckCameraParameters(std::span<const double> parameters, Lens lens) {
  const LensDescription& description = Describe(lens);
  const auto has_count = [&](const LensDescription& each) {
    return each.parameter_count == std::ssize(parameters);
  };
  Require(has_count(description), "there are {} camera parameters, and {} has {} ({}); {}",
          parameters.size(), description.name, description.parameter_count, Layout(lens),
          Remedy(has_count, "pass those, or name another model"));
  for (int i = 0; i < description.parameter_count; ++i) {
    if (i < description.focal_count) {
      Require(std::isfinite(parameters[i]) && parameters[i] > 0,
              "the focal length is {}; pass a finite number of pixels above 0", parameters[i]);
    }
    if (lens == Lens::kEquirectangular) {
      Require(parameters[i] >= 1,
              "a side of the panorama is {}; pass its width and height in pixels", parameters[i]);
    }
    Require(std::isfinite(parameters[i]), "camera parameter {} is {}; pass a finite number", i + 1,
            parameters[i]);
  }
}

void CheckCalibration(const Camera& camera, std::string_view photo) {
  const LensDescription& lens = Describe(camera.lens);
  CheckCameraParameters(std::span(camera.parameters).first(lens.parameter_count), camera.lens);
  const std::optional<std::string> absurdity = Absurdity(camera);
  if (!absurdity) return;
  const auto fits = [&](const LensDescription& other) {
    Camera reread = camera;
    reread.lens = other.lens;
    return other.parameter_count == lens.parameter_count && !Absurdity(reread);
  };
  Fail(ErrorKind::kInvalidArgument,
       "the camera parameters do not fit {}, which is {}x{}: read as {} ({}), {}; {}", photo,
       camera.width, camera.height, lens.name, Layout(camera.lens), *absurdity,
       Remedy(fits, "keep that order, with the focal length and principal point in its pixels"));
}

}  // namespace rayweld
