#include "job/motion.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "ingest/cameras.h"
#include "ingest/pairs/pairs.h"
#include "ingest/photo_times.h"
#include "rayweld/trajectory.h"
#include "rayweld/video.h"
#include "video/keyframe_steps.h"

namespace rayweld {

bool WritesTrajectory(const JobOptions& options) {
  return options.tum || !RigsOf(options.photos).empty();
}

std::map<std::string, double> TimesOfKeyframes(std::span<const Clip> clips) {
  std::map<std::string, double> times;
  for (const Clip& clip : clips) {
    const std::optional<double> rate = VideoFrameRate(clip.path);
    if (!rate) continue;
    for (const int frame : clip.keyframes.frames)
      times[clip.folder / KeyframeName(frame)] = frame / *rate;
  }
  return times;
}

void WriteJobTrajectory(const std::filesystem::path& path, const PhotoReconstruction& job,
                        const std::map<std::string, double>& keyframe_times_s) {
  const Model& model = job.models.front();
  std::vector<PhotoNote> photos = job.photos;
  TakeTimesFromNames(keyframe_times_s, photos);
  std::vector<int> ranks(job.photos.size());
  for (int rank = 0; const int photo : OrderByName(job.photos)) ranks[photo] = rank++;
  std::vector<double> times;
  std::vector<double> counts;
  std::set<std::pair<int, double>> distinct;
  for (const View& view : model.views) {
    const std::optional<double>& time = photos[view.id - 1].metadata.taken_s;
    if (time && distinct.emplace(view.camera, *time).second) times.push_back(*time);
    // A photo that stands apart from its frame has one without a number.
    const std::uint32_t frame = view.frame ? model.frames[*view.frame].id : 0;
    counts.push_back(frame > 0 ? frame - 1 : ranks[view.id - 1]);
  }
  WriteTrajectory(path, model, times.size() == counts.size() ? times : counts);
}

void AddMotion(const Model& model, bool has_asked_for_shutter, nlohmann::ordered_json& report) {
  using Json = nlohmann::ordered_json;
  if (model.is_in_metres || !model.rigs.empty()) report["in_metres"] = model.is_in_metres;
  for (int index = 0; const Rig& rig : model.rigs) {
    Json cameras = Json::array();
    for (const auto& [camera, pose] : rig.cameras) {
      cameras.push_back({{"camera", model.cameras[camera].id},
                         {"cam_from_rig_rotation", pose.rotation},
                         {"cam_from_rig_translation", pose.translation}});
    }
    report["rigs"].push_back({{"frames", std::ranges::count(model.frames, index++, &RigFrame::rig)},
                              {"cameras", std::move(cameras)}});
  }
  if (!has_asked_for_shutter) return;
  Json velocities = Json::array();
  for (const View& view : model.views) {
    if (!view.velocity) continue;
    velocities.push_back({{"name", view.name},
                          {"angular_rad_s", view.velocity->angular_rad_s},
                          {"linear", view.velocity->linear}});
  }
  Json& shutter = report["rolling_shutter"] = {{"found", !velocities.empty()}};
  if (velocities.empty()) return;
  shutter["readout_assumed"] = model.has_assumed_readout;
  for (const Camera& camera : model.cameras) {
    const bool is_across = camera.readout_s[0] != 0;
    shutter["cameras"].push_back({{"camera", camera.id},
                                  {"readout_ms", 1e3 * camera.readout_s[is_across ? 0 : 1]},
                                  {"along", is_across ? "x" : "y"}});
  }
  shutter["velocities"] = std::move(velocities);
}

}  // namespace rayweld
