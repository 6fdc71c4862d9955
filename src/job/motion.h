// What a job says and writes of how its cameras moved: rigs, rolling shutters and the trajectory.
#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>

#include "rayweld/job.h"

namespace rayweld {

bool WritesTrajectory(const JobOptions& options);

/// The time in its clip of each frame that was taken, by its name.
std::map<std::string, double> TimesOfKeyframes(std::span<const Clip> clips);

/// Of the first model. Unless every photo of it has a time of its own, the frames are counted
/// instead, in the order of their names.
void WriteJobTrajectory(const std::filesystem::path& path, const PhotoReconstruction& job,
                        const std::map<std::string, double>& keyframe_times_s);

/// Adds `in_metres`, `rigs` and `rolling_shutter`, as far as the model has them.
void AddMotion(const Model& model, bool has_asked_for_shutter, nlohmann::ordered_json& report);

}  // namespace rayweld
