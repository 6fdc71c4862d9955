#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace rayweld {

/// COLMAP's camera models, with its ids and its order of parameters.
enum class Lens : std::uint8_t {
  kSimplePinhole = 0,            ///< f cx cy
  kPinhole = 1,                  ///< fx fy cx cy
  kSimpleRadial = 2,             ///< f cx cy k
  kRadial = 3,                   ///< f cx cy k1 k2
  kOpenCv = 4,                   ///< fx fy cx cy k1 k2 p1 p2
  kOpenCvFisheye = 5,            ///< fx fy cx cy k1 k2 k3 k4
  kFullOpenCv = 6,               ///< fx fy cx cy k1 k2 p1 p2 k3 k4 k5 k6
  kFov = 7,                      ///< fx fy cx cy omega
  kSimpleRadialFisheye = 8,      ///< f cx cy k
  kRadialFisheye = 9,            ///< f cx cy k1 k2
  kThinPrismFisheye = 10,        ///< fx fy cx cy k1 k2 p1 p2 k3 k4 sx1 sy1
  kRadTanThinPrismFisheye = 11,  ///< fx fy cx cy k0 k1 k2 k3 k4 k5 p0 p1 s0 s1 s2 s3
  kSimpleDivision = 12,          ///< f cx cy k
  kDivision = 13,                ///< fx fy cx cy k
  kSimpleFisheye = 14,           ///< f cx cy
  kFisheye = 15,                 ///< fx fy cx cy
  kEucm = 16,                    ///< fx fy cx cy alpha beta
  kEquirectangular = 17,         ///< w h
};

inline constexpr int kMaxLensParameters = 16;  ///< As many as any of COLMAP's models has.

struct LensDescription {
  Lens lens;
  std::string_view name;
  int parameter_count;
  /// The focal lengths come first, then cx and cy, then distortion. A panorama has none of these.
  int focal_count;
};

inline constexpr std::array<LensDescription, 18> kLenses{{
    {Lens::kSimplePinhole, "SIMPLE_PINHOLE", 3, 1},
    {Lens::kPinhole, "PINHOLE", 4, 2},
    {Lens::kSimpleRadial, "SIMPLE_RADIAL", 4, 1},
    {Lens::kRadial, "RADIAL", 5, 1},
    {Lens::kOpenCv, "OPENCV", 8, 2},
    {Lens::kOpenCvFisheye, "OPENCV_FISHEYE", 8, 2},
    {Lens::kFullOpenCv, "FULL_OPENCV", 12, 2},
    {Lens::kFov, "FOV", 5, 2},
    {Lens::kSimpleRadialFisheye, "SIMPLE_RADIAL_FISHEYE", 4, 1},
    {Lens::kRadialFisheye, "RADIAL_FISHEYE", 5, 1},
    {Lens::kThinPrismFisheye, "THIN_PRISM_FISHEYE", 12, 2},
    {Lens::kRadTanThinPrismFisheye, "RAD_TAN_THIN_PRISM_FISHEYE", 16, 2},
    {Lens::kSimpleDivision, "SIMPLE_DIVISION", 4, 1},
    {Lens::kDivision, "DIVISION", 5, 2},
    {Lens::kSimpleFisheye, "SIMPLE_FISHEYE", 3, 1},
    {Lens::kFisheye, "FISHEYE", 4, 2},
    {Lens::kEucm, "EUCM", 6, 2},
    {Lens::kEquirectangular, "EQUIRECTANGULAR", 2, 0},
}};

constexpr const LensDescription& Describe(Lens lens) { return kLenses.at(static_cast<int>(lens)); }

constexpr std::optional<Lens> LensNamed(std::string_view name) {
  for (const LensDescription& description : kLenses) {
    if (description.name == name) return description.lens;
  }
  return std::nullopt;
}

/// Intrinsics. The top-left pixel's centre is (0, 0); COLMAP files add 0.5 to cx and cy.
struct Camera {
  std::uint32_t id = 0;  ///< As in a COLMAP model: above 0 and unique.
  Lens lens = Lens::kSimpleRadial;
  int width = 0;
  int height = 0;
  std::array<double, kMaxLensParameters> parameters{};
  bool has_focal_prior = false;  ///< The focal length was measured (EXIF), not guessed.
  /// Of a rolling shutter: the time from left to right, and from top to bottom.
  std::array<double, 2> readout_s{};
};

/// Moves the principal point, if the lens has one. COLMAP's files have it at 0.5 pixels more.
constexpr Camera ShiftPrincipalPoint(Camera camera, double shift_px) {
  if (const int cx = Describe(camera.lens).focal_count; cx > 0) {
    camera.parameters[cx] += shift_px;
    camera.parameters[cx + 1] += shift_px;
  }
  return camera;
}

/// What to assume of a photo that states no focal length, as COLMAP does: a 45 degree view.
constexpr double GuessFocalPx(int width, int height) {
  return 1.2 * (width > height ? width : height);
}

/// A camera without distortion whose principal point is the image's centre. As in COLMAP, FOV
/// gets an omega of 0.01 and EUCM a beta of 1.
constexpr Camera CentredCamera(Lens lens, int width, int height, double focal_px) {
  Camera camera{.id = 1, .lens = lens, .width = width, .height = height};
  if (lens == Lens::kEquirectangular) {
    camera.parameters = {1.0 * width, 1.0 * height};
    return camera;
  }
  const int focal_count = Describe(lens).focal_count;
  for (int i = 0; i < focal_count; ++i) camera.parameters[i] = focal_px;
  camera.parameters[focal_count] = (width - 1) / 2.0;
  camera.parameters[focal_count + 1] = (height - 1) / 2.0;
  if (lens == Lens::kFov) camera.parameters[4] = 0.01;
  if (lens == Lens::kEucm) camera.parameters[5] = 1;
  return camera;
}

/// A rigid motion: x' = R x + t. Camera axes are x right, y down and z forward.
struct Pose {
  std::array<double, 4> rotation{1, 0, 0, 0};  ///< A Hamilton unit quaternion, w x y z.
  std::array<double, 3> translation{};
};

/// How a camera moves while its rows are read out, in the world's axes.
struct Velocity {
  std::array<double, 3> angular_rad_s{};
  std::array<double, 3> linear{};  ///< In the world's units a second.
};

}  // namespace rayweld
