#include "ingest/rig_frames.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "base/require.h"
#include "math/lens.h"
#include "rayweld/calibration.h"

namespace rayweld {
namespace {

struct NamedCamera {
  std::string prefix;
  int rig;
  int camera;
};

/// The longest prefix first, so that "cam1" does not take the photos of "cam10".
std::vector<NamedCamera> ChoosePrefixes(std::span<const RigConfiguration> rigs,
                                        std::span<const std::string> names) {
  std::multiset<std::string> offered;
  for (const RigConfiguration& rig : rigs) {
    for (const ConfiguredCamera& camera : rig.cameras) {
      Require(!camera.image_prefixes.empty(),
              "a camera of the rig has no image prefix; give it one");
      const std::set<std::string> own(camera.image_prefixes.begin(), camera.image_prefixes.end());
      offered.insert(own.begin(), own.end());
    }
  }
  std::vector<NamedCamera> cameras;
  for (int rig = 0; rig < std::ssize(rigs); ++rig) {
    for (int index = 0; const ConfiguredCamera& camera : rigs[rig].cameras) {
      const std::string& first = camera.image_prefixes.front();
      Require(offered.count(first) == 1,
              R"(two cameras of the rig have the prefix "{}"; give each its own)", first);
      const auto prefix = std::ranges::find_if(camera.image_prefixes, [&](const std::string& each) {
        return offered.count(each) == 1 && std::ranges::any_of(names, [&](const std::string& name) {
                 return name.starts_with(each);
               });
      });
      Require(
          prefix != camera.image_prefixes.end(),
          R"(the rig has a camera whose photos' names start with "{}", and no photo's does: )"
          "the first is {}; pass the folder that holds each camera's subfolder, or rename those",
          first, names.empty() ? "missing" : names.front());
      cameras.push_back({*prefix, rig, index++});
    }
  }
  std::ranges::stable_sort(cameras, std::greater{},
                           [](const NamedCamera& c) { return c.prefix.size(); });
  return cameras;
}

using Moment = std::pair<int, std::string>;  ///< A rig, and a name without prefix and extension.

struct InNaturalOrder {
  bool operator()(const Moment& a, const Moment& b) const {
    return a.first != b.first ? a.first < b.first
                              : strverscmp(a.second.c_str(), b.second.c_str()) < 0;
  }
};

/// The camera of a configured one, whose first photo has `camera` so far.
Camera Configured(const ConfiguredCamera& configured, const Camera& camera,
                  const std::string& photo) {
  Camera result = camera;
  if (const auto& given = configured.calibration) {
    Require(
        given->width == 0 || (given->width == camera.width && given->height == camera.height),
        "{} is {}x{}, and its calibration is for {}x{}; use the photos as the camera saved them, "
        "or calibrate at their size",
        photo, camera.width, camera.height, given->width, given->height);
    result.lens = given->lens;
    result.parameters = given->parameters;
    result.has_focal_prior = true;
    CheckCalibration(result, photo);
  } else if (configured.lens && configured.lens != camera.lens) {
    result.lens = *configured.lens;
    result.parameters =
        CentredCamera(result.lens, camera.width, camera.height, ToIntrinsics(camera).fx).parameters;
  }
  return result;
}

}  // namespace

std::vector<std::optional<RigPlace>> PlaceInRigs(std::span<const RigConfiguration> rigs,
                                                 std::span<const std::string> names) {
  const std::vector<NamedCamera> cameras = ChoosePrefixes(rigs, names);
  std::map<Moment, std::map<int, std::size_t>, InNaturalOrder> moments;  // Each camera's photo.
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto camera = std::ranges::find_if(
        cameras, [&](const NamedCamera& each) { return names[i].starts_with(each.prefix); });
    if (camera == cameras.end()) continue;
    std::filesystem::path rest = names[i].substr(camera->prefix.size());
    if (rigs[camera->rig].cameras.size() > 1) rest.replace_extension();
    const auto [twin, is_new] = moments[{camera->rig, rest}].try_emplace(camera->camera, i);
    Require(is_new, "{} and {} would be one camera's photo of one frame; leave one out",
            names[twin->second], names[i]);
  }
  std::vector<std::optional<RigPlace>> places(names.size());
  std::vector<bool> is_joined(rigs.size());
  for (int frame = 0; const auto& [moment, photos] : moments) {
    for (const auto& [camera, photo] : photos) places[photo] = {moment.first, camera, frame};
    if (photos.size() > 1) is_joined[moment.first] = true;
    ++frame;
  }
  for (const NamedCamera& camera : cameras) {
    Require(is_joined[camera.rig] || rigs[camera.rig].cameras.size() == 1,
            R"(no photo below "{}" has the name of one from another camera of its rig; )"
            "give the photos of each moment one name",
            camera.prefix);
  }
  return places;
}

void ApplyRigConfigurations(const std::vector<RigConfiguration>& rigs, Capture& capture) {
  std::vector<std::string> names;
  for (const MapperImage& image : capture.images) {
    Require(image.camera >= 0 && image.camera < std::ssize(capture.cameras),
            "{} names camera {}, but capture has {}; count from 0", image.name, image.camera,
            capture.cameras.size());
    names.push_back(image.name);
  }
  const std::vector<std::optional<RigPlace>> places = PlaceInRigs(rigs, names);

  Capture result{.images = capture.images};
  constexpr int kNoRig = -1;
  // For each camera, its new index and its first image.
  std::map<std::pair<int, int>, std::pair<int, std::size_t>> cameras;
  for (std::size_t i = 0; i < names.size(); ++i) {
    MapperImage& image = result.images[i];
    const Camera& old = capture.cameras[image.camera];
    const std::optional<RigPlace>& place = places[i];
    const auto [entry, is_new] = cameras.try_emplace(
        place ? std::pair(place->rig, place->camera) : std::pair(kNoRig, image.camera),
        result.cameras.size(), i);
    if (is_new) {
      result.cameras.push_back(
          place ? Configured(rigs[place->rig].cameras[place->camera], old, image.name) : old);
    }
    image.camera = entry->second.first;
    image.frame.reset();
    const Camera& camera = result.cameras[image.camera];
    Require(camera.width == old.width && camera.height == old.height,
            "{} is {}x{} and {} is {}x{}, so one camera cannot have taken both; leave one size out",
            names[entry->second.second], camera.width, camera.height, image.name, old.width,
            old.height);
  }

  std::vector<int> rig_of(rigs.size());
  for (int rig = 0; rig < std::ssize(rigs); ++rig) {
    if (rigs[rig].cameras.size() < 2) continue;
    rig_of[rig] = static_cast<int>(result.rigs.size());
    std::vector<Mount>& mounts = result.rigs.emplace_back().cameras;
    for (const ConfiguredCamera& camera : rigs[rig].cameras) {
      const auto found = cameras.find({rig, static_cast<int>(mounts.size())});
      Require(found != cameras.end(), R"(longer prefixes take all photos of "{}"; give it its own)",
              camera.image_prefixes.front());
      mounts.push_back({found->second.first, camera.camera_from_rig, camera.baseline_m});
    }
  }
  std::map<int, std::vector<std::size_t>> frames;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (const auto& place = places[i]; place && rigs[place->rig].cameras.size() > 1)
      frames[place->frame].push_back(i);
  }
  for (const auto& [number, images] : frames) {
    for (const std::size_t image : images) result.images[image].frame = result.frames.size();
    result.frames.push_back({.id = static_cast<std::uint32_t>(result.frames.size() + 1),
                             .rig = rig_of[places[images.front()].value().rig]});
  }
  capture = std::move(result);
}

}  // namespace rayweld
