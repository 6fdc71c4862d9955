// OpenCV's FileStorage, ROS's camera_info and Kalibr's camchain. All three have the centre of the
// first pixel at (0, 0), as rayweld does.
#include <fast_float/fast_float.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <sstream>

#include "formats/calibration/calibration_files.h"
#include "math/rigid.h"
#include "platform/input_file.h"
#include "platform/plain_text.h"

namespace rayweld {
namespace {

using Numbers = std::vector<double>;
using Keys = std::initializer_list<const char*>;

/// The numbers under the first of the keys that is there: a list, a list of rows, or a matrix with
/// `data`. Empty if none is.
Numbers NumbersUnder(const YAML::Node& map, Keys keys) {
  constexpr std::size_t kMostNumbers = 16;
  Numbers numbers;
  const auto* key =
      std::ranges::find_if(keys, [&](const char* name) { return map[name].IsDefined(); });
  if (key == keys.end()) return numbers;
  const auto add = [&](const YAML::Node& node) {
    const std::string_view word = node.Scalar();
    double value = NAN;
    if (fast_float::from_chars(word.begin(), word.end(), value).ptr != word.end() ||
        !std::isfinite(value) || numbers.size() == kMostNumbers)
      Refuse("{} is not a list of up to {} finite numbers; mend it", *key, kMostNumbers);
    numbers.push_back(value);
  };
  const YAML::Node list = map[*key].IsMap() ? map[*key]["data"] : map[*key];
  if (list.IsScalar()) add(list);
  for (const YAML::Node& item : list) {
    if (!item.IsSequence()) add(item);
    for (const YAML::Node& entry : item) add(entry);
  }
  return numbers;
}

std::string WordUnder(const YAML::Node& map, const char* key) {
  return map[key] ? map[key].Scalar() : "";
}

/// fx fy cx cy, and then as many coefficients as the lens has. Further ones must be zero.
Camera WithCoefficients(Lens lens, Numbers pinhole, const Numbers& coefficients) {
  const LensDescription& description = Describe(lens);
  pinhole.insert(pinhole.end(), coefficients.begin(), coefficients.end());
  for (std::size_t i = description.parameter_count; i < pinhole.size(); ++i) {
    if (pinhole[i] == 0) continue;
    Refuse("it has {} coefficients of distortion, and {} takes {}; calibrate with fewer",
           coefficients.size(), description.name, description.parameter_count - 4);
  }
  pinhole.resize(description.parameter_count);
  return CalibratedCamera(lens, pinhole, "the camera");
}

/// The simplest lens for OpenCV's k1 k2 p1 p2 k3 k4 k5 k6.
Lens LensForOpenCv(const Numbers& coefficients) {
  const auto last = std::find_if(coefficients.rbegin(), coefficients.rend(),
                                 [](double value) { return value != 0; });
  const auto used = coefficients.rend() - last;
  if (used == 0) return Lens::kPinhole;
  return used <= 4 ? Lens::kOpenCv : Lens::kFullOpenCv;
}

Camera WithDistortion(const std::string& model, const Numbers& pinhole,
                      const Numbers& coefficients) {
  const auto is = [&](Keys names) { return std::ranges::count(names, model) > 0; };
  if (is({"", "none", "plumb_bob", "rational_polynomial", "radtan", "radial-tangential"}))
    return WithCoefficients(LensForOpenCv(coefficients), pinhole, coefficients);
  if (is({"equidistant", "equi", "fisheye"}))
    return WithCoefficients(Lens::kOpenCvFisheye, pinhole, coefficients);
  if (model == "fov") return WithCoefficients(Lens::kFov, pinhole, coefficients);
  Refuse(
      "the distortion model {} is not supported; calibrate with plumb_bob, radtan or equidistant",
      Shown(model));
}

void SetSize(const Numbers& size, Camera& camera) {
  if (size.empty()) return;
  const auto is_side = [](double px) {
    return px >= 1 && px <= kMaxPhotoSide && px == std::floor(px);
  };
  if (size.size() != 2 || !std::ranges::all_of(size, is_side))
    Refuse("the size of its pictures is not a width and a height in pixels; mend it");
  camera.width = static_cast<int>(size[0]);
  camera.height = static_cast<int>(size[1]);
}

Camera KalibrCamera(const YAML::Node& node) {
  const std::string model = WordUnder(node, "camera_model");
  const Numbers k = NumbersUnder(node, {"intrinsics"});
  const Numbers coefficients = NumbersUnder(node, {"distortion_coeffs", "distortion_coefficients"});
  const bool is_plain = LensForOpenCv(coefficients) == Lens::kPinhole;
  Camera camera;
  if (model == "pinhole" && k.size() == 4) {
    camera = WithDistortion(WordUnder(node, "distortion_model"), k, coefficients);
  } else if (model == "eucm" && k.size() == 6 && is_plain) {
    camera = WithCoefficients(Lens::kEucm, {k.begin() + 2, k.end()}, {k[0], k[1]});
  } else if (model == "omni" && k.size() == 5 && is_plain) {
    // The unified model with its parameter xi is the enhanced one with a beta of 1.
    const double factor = 1 / (1 + k[0]);
    camera = WithCoefficients(Lens::kEucm, {k[1] * factor, k[2] * factor, k[3], k[4]},
                              {k[0] * factor, 1});
  } else {
    Refuse(
        "COLMAP has no lens for the camera model {} with {} intrinsics{}; calibrate with "
        "pinhole-radtan, pinhole-equi, pinhole-fov, eucm-none or omni-none",
        Shown(model), k.size(), is_plain ? "" : " and distortion");
  }
  SetSize(NumbersUnder(node, {"resolution"}), camera);
  return camera;
}

Rigid3d KalibrPose(const Numbers& m, const std::string& name) {
  constexpr double kTolerance = 1e-3;  // For a matrix that was typed with four digits.
  if (m.size() == 16) {
    const Mat3d rotation{m[0], m[1], m[2], m[4], m[5], m[6], m[8], m[9], m[10]};
    if (Norm(rotation * Transpose(rotation) - Identity<double, 3>()) < kTolerance &&
        Determinant(rotation) > 0 && Norm(Vec3d{m[12], m[13], m[14]}) == 0)
      return {rotation, {m[3], m[7], m[11]}};
  }
  Refuse("T_cn_cnm1 of {} is not a rigid 4x4 matrix by rows; mend it", name);
}

/// The camera's own name, and then each part of its topic.
std::vector<std::string> KalibrPrefixes(const YAML::Node& node, const std::string& name) {
  std::vector<std::string> prefixes{name + '/'};
  std::istringstream topic(WordUnder(node, "rostopic"));
  for (std::string part; std::getline(topic, part, '/');) {
    if (!part.empty()) prefixes.push_back(part + '/');
  }
  return prefixes;
}

RigConfiguration KalibrChain(const YAML::Node& root) {
  RigConfiguration rig;
  std::optional<Rigid3d> camera_from_rig = Rigid3d{};
  for (std::string name = "cam0"; root[name]; name = fmt::format("cam{}", rig.cameras.size())) {
    const YAML::Node node = root[name];
    if (!node.IsMap()) Refuse("{} has no keys; check the indentation", name);
    ConfiguredCamera camera{.image_prefixes = KalibrPrefixes(node, name)};
    camera.calibration = KalibrCamera(node);
    if (!rig.cameras.empty()) {
      const Numbers step = NumbersUnder(node, {"T_cn_cnm1"});
      if (step.empty()) camera_from_rig.reset();
      if (camera_from_rig) camera_from_rig = KalibrPose(step, name) * *camera_from_rig;
      if (camera_from_rig)
        CheckLever(camera.camera_from_rig.emplace(ToPose(*camera_from_rig)), name);
    }
    rig.cameras.push_back(std::move(camera));
  }
  if (rig.cameras.size() == 1) rig.cameras.front().image_prefixes = {""};
  return rig;
}

Camera MatrixCamera(const YAML::Node& root, std::optional<Lens> lens) {
  const Numbers k = NumbersUnder(root, {"camera_matrix", "cameraMatrix", "K", "k", "mtx"});
  if (k.empty()) {
    Refuse(
        "it has no camera_matrix, no cam0 and no list of rigs; pass the YAML of OpenCV, ROS or "
        "Kalibr, or COLMAP's JSON");
  }
  // A share of the focal length. It moves a corner by about half a pixel.
  constexpr double kMostSkew = 1e-3;
  if (k.size() != 9 || k[3] != 0 || k[6] != 0 || k[7] != 0 || k[8] != 1)
    Refuse("its camera_matrix is not fx 0 cx, 0 fy cy, 0 0 1 by rows; mend it");
  if (std::abs(k[1]) > kMostSkew * k[0])
    Refuse(
        "its camera_matrix has a skew, which COLMAP's lenses lack; calibrate with that fixed at 0");
  const Numbers pinhole{k[0], k[4], k[2], k[5]};
  const Numbers coefficients = NumbersUnder(root, {"distortion_coefficients", "dist_coeffs",
                                                   "distCoeffs", "dist_coeff", "D", "d", "dist"});
  std::string model = WordUnder(root, "distortion_model");
  if (model.empty() && (WordUnder(root, "fisheye_model") == "1" || lens == Lens::kOpenCvFisheye))
    model = "fisheye";
  Camera camera = WithDistortion(model, pinhole, coefficients);
  if (camera.lens != Lens::kOpenCvFisheye && (lens == Lens::kOpenCv || lens == Lens::kFullOpenCv))
    camera = WithCoefficients(*lens, pinhole, coefficients);
  Numbers size = NumbersUnder(root, {"image_width", "width"});
  for (const double height : NumbersUnder(root, {"image_height", "height"})) size.push_back(height);
  SetSize(size, camera);
  return camera;
}

}  // namespace

RigConfiguration ParseYamlCalibration(const std::string& yaml, std::optional<Lens> lens) try {
  const YAML::Node root = YAML::Load(yaml);
  if (!root.IsMap())
    Refuse("it has no keys; pass the YAML of OpenCV, ROS or Kalibr, or COLMAP's JSON");
  if (root["cam0"]) return KalibrChain(root);
  const Camera camera = root["intrinsics"] ? KalibrCamera(root) : MatrixCamera(root, lens);
  return {{{.image_prefixes = {""}, .calibration = camera}}};
} catch (const YAML::Exception& error) {
  if (error.mark.is_null()) Refuse("it is not laid out as a calibration; check its indentation");
  Refuse("line {} is not YAML; check its indentation and brackets", error.mark.line + 1);
}

}  // namespace rayweld
