#include "formats/calibration/calibration_files.h"

#include <algorithm>
#include <cmath>

#include "platform/input_file.h"
#include "platform/plain_text.h"

namespace rayweld {

Camera CalibratedCamera(Lens lens, std::span<const double> parameters, std::string_view owner) {
  const LensDescription& description = Describe(lens);
  if (std::ssize(parameters) != description.parameter_count) {
    Refuse("{} has {} parameters, and {} takes {}; mend them, or name another model", owner,
           parameters.size(), description.name, description.parameter_count);
  }
  if (!std::ranges::all_of(parameters, [](double value) { return std::isfinite(value); }))
    Refuse("a parameter of {} is not a finite number; calibrate it again", owner);
  Camera camera{.id = 1, .lens = lens, .has_focal_prior = true};
  std::ranges::copy(parameters, camera.parameters.begin());
  return camera;
}

void CheckLever(const Pose& camera_from_rig, std::string_view owner) {
  constexpr double kLongest = 1e9;
  for (const double value : camera_from_rig.translation) {
    if (!(std::abs(value) < kLongest))
      Refuse("the translation of {} holds {:g}; write it in metres", owner, value);
  }
}

std::vector<RigConfiguration> ReadRigConfigurations(const std::filesystem::path& path,
                                                    std::optional<Lens> lens) {
  return ParseFile(path, [&](const InputFile& file) {
    // OpenCV's sample adds every corner that it found, which takes some hundred kilobytes.
    constexpr std::size_t kMaxBytes = 4'000'000;
    if (file.size() > kMaxBytes)
      Refuse("it has over {} bytes, so it is no calibration; check the path", kMaxBytes);
    const std::string text = PlainText(file.All());
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    if (first == std::string::npos) Refuse("it is empty; check the path");
    if (text[first] == '<')
      Refuse("it is XML; have OpenCV write it as YAML, by a name that ends in .yml");
    if (text[first] == '[') return ParseColmapRigs(text);
    return std::vector{ParseYamlCalibration(text, lens)};
  });
}

}  // namespace rayweld
