// COLMAP's rig configuration: a list of rigs, each with a list of `cameras`.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "formats/calibration/calibration_files.h"
#include "formats/colmap/records.h"
#include "math/rigid.h"
#include "platform/input_file.h"
#include "platform/plain_text.h"

namespace rayweld {
namespace {

using nlohmann::json;

std::optional<std::vector<double>> NumbersAt(const json& camera, const char* key,
                                             std::string_view owner, std::size_t count = 0) {
  if (!camera.contains(key)) return std::nullopt;
  const json& list = camera.at(key);
  if (!list.is_array() || !std::ranges::all_of(list, &json::is_number) ||
      (count > 0 && list.size() != count)) {
    Refuse("{} of {} is not a list of {}numbers; mend it", key, owner,
           count > 0 ? fmt::format("{} ", count) : "");
  }
  return list.get<std::vector<double>>();
}

std::optional<std::string> TextAt(const json& camera, const char* key) {
  if (!camera.contains(key)) return std::nullopt;
  if (!camera.at(key).is_string()) Refuse("a camera's {} is no text; put it in quotes", key);
  return camera.at(key).get<std::string>();
}

void ReadMount(const json& entry, std::string_view owner, ConfiguredCamera& camera) {
  const auto rotation = NumbersAt(entry, "cam_from_rig_rotation", owner, 4);
  const auto translation = NumbersAt(entry, "cam_from_rig_translation", owner, 3);
  if (!translation) return;
  Pose pose;
  std::ranges::copy(*translation, pose.translation.begin());
  CheckLever(pose, owner);
  if (!rotation) {
    camera.baseline_m = Norm(Vec3d{pose.translation});
    return;
  }
  std::ranges::copy(*rotation, pose.rotation.begin());
  // Three digits are enough to type one. More than rounding is mended, so that exact ones stay.
  constexpr double kMistyped = 0.01;
  constexpr double kRounded = 1e-9;
  const double length = Norm(Vec<double, 4>{pose.rotation});
  if (!(std::abs(length - 1) < kMistyped)) {
    Refuse("cam_from_rig_rotation of {} has the length {:g}; write a unit quaternion as w, x, y, z",
           owner, length);
  }
  for (double& value : pose.rotation) value /= std::abs(length - 1) > kRounded ? length : 1;
  camera.camera_from_rig = pose;
}

ConfiguredCamera ToConfiguredCamera(const json& entry) {
  const auto prefix = entry.is_object() ? TextAt(entry, "image_prefix") : std::nullopt;
  if (!prefix) Refuse(R"(a camera has no image_prefix; add one, such as "left/")");
  const std::string owner = fmt::format(R"(the camera "{}")", Shown(*prefix));
  ConfiguredCamera camera{.image_prefixes = {*prefix}};
  ReadMount(entry, owner, camera);
  if (const auto name = TextAt(entry, "camera_model_name")) {
    camera.lens = LensNamed(*name);
    if (!camera.lens) colmap::RefuseLens(Shown(*name));
  }
  if (const auto parameters = NumbersAt(entry, "camera_params", owner)) {
    if (!camera.lens) Refuse("{} has camera_params and no camera_model_name; add that", owner);
    camera.calibration = ShiftPrincipalPoint(CalibratedCamera(*camera.lens, *parameters, owner),
                                             -colmap::kPixelShift);
  }
  return camera;
}

RigConfiguration ToRigConfiguration(const json& entry) {
  if (!entry.is_object() || !entry.contains("cameras") || !entry.at("cameras").is_array())
    Refuse(R"(a rig has no list of "cameras"; see docs/rigs.md for the layout)");
  RigConfiguration rig;
  int references = 0;
  for (const json& each : entry.at("cameras")) {
    ConfiguredCamera camera = ToConfiguredCamera(each);
    const bool is_reference = each.contains("ref_sensor") && each.at("ref_sensor") == true;
    const Rigid3d pose = ToRigid(camera.camera_from_rig.value_or(Pose()));
    if (is_reference &&
        RotationAngle(pose.rotation) + Norm(pose.translation) + camera.baseline_m.value_or(0) > 0) {
      Refuse("the reference camera has a pose in the rig; give the others' poses relative to it");
    }
    references += is_reference ? 1 : 0;
    rig.cameras.insert(is_reference ? rig.cameras.begin() : rig.cameras.end(), std::move(camera));
  }
  if (references != 1)
    Refuse(R"(a rig has {} cameras with "ref_sensor": true; give that to one)", references);
  return rig;
}

}  // namespace

std::vector<RigConfiguration> ParseColmapRigs(const std::string& text) {
  json rigs;
  try {
    rigs = json::parse(text, nullptr, true, true);
  } catch (const json::parse_error& error) {
    const auto read = std::string_view(text).substr(0, error.byte);
    Refuse("line {} is not JSON; check its commas, quotes and brackets",
           1 + std::ranges::count(read, '\n'));
  } catch (const json::out_of_range&) {
    Refuse("it has a number that is too large; mend it");
  }
  if (rigs.empty()) Refuse("it lists no rig; see docs/rigs.md for the layout");
  std::vector<RigConfiguration> configurations;
  for (const json& rig : rigs) configurations.push_back(ToRigConfiguration(rig));
  return configurations;
}

}  // namespace rayweld
