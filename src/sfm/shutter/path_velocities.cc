#include "sfm/shutter/path_velocities.h"

#include <algorithm>
#include <cstring>
#include <functional>

#include "math/rank.h"

namespace rayweld {
namespace {

/// A factor for the usual time between photos. Across a longer pause the path says nothing.
constexpr double kLongestPause = 3;

/// Puts the images in order, and returns their times if they have distinct ones.
std::optional<std::vector<double>> SortByTime(const Capture& capture, std::vector<int>& images) {
  const auto time_of = [&](int image) { return capture.images[image].metadata.taken_s; };
  std::ranges::sort(images, [&](int a, int b) {
    if (time_of(a) != time_of(b)) return time_of(a) < time_of(b);
    return strverscmp(capture.images[a].name.c_str(), capture.images[b].name.c_str()) < 0;
  });
  std::vector<double> times;
  for (const int image : images) {
    const std::optional<double> time = time_of(image);
    if (!time || (!times.empty() && times.back() == *time)) return std::nullopt;
    times.push_back(*time);
  }
  return times;
}

}  // namespace

PathVelocities DifferentiatePaths(const Scene& scene) {
  std::vector<std::vector<int>> paths(scene.capture.cameras.size());
  for (int image = 0; image < scene.images(); ++image) {
    if (scene.poses[image]) paths[scene.CameraOf(image)].push_back(image);
  }
  PathVelocities velocities{.of_image = std::vector<std::optional<Velocity>>(scene.images())};
  for (std::vector<int>& path : paths) {
    const std::optional<std::vector<double>> times = SortByTime(scene.capture, path);
    velocities.is_timed.push_back(times.has_value());
    if (path.size() < 2) continue;
    std::vector<double> pauses;
    for (std::size_t i = 1; i < path.size(); ++i)
      pauses.push_back(times ? (*times)[i] - (*times)[i - 1] : 1);
    const double longest = kLongestPause * Median(pauses);
    for (std::size_t i = 0; i < path.size(); ++i) {
      const double before_s = i > 0 && pauses[i - 1] <= longest ? pauses[i - 1] : 0;
      const double after_s = i < pauses.size() && pauses[i] <= longest ? pauses[i] : 0;
      const double seconds = before_s + after_s;
      if (seconds == 0) continue;
      const Rigid3d& before = scene.poses[path[before_s > 0 ? i - 1 : i]].value();
      const Rigid3d& after = scene.poses[path[after_s > 0 ? i + 1 : i]].value();
      velocities.of_image[path[i]] = {
          (VectorFromRotation(Transpose(after.rotation) * before.rotation) / seconds).entries,
          ((Centre(after) - Centre(before)) / seconds).entries};
    }
  }
  return velocities;
}

}  // namespace rayweld
