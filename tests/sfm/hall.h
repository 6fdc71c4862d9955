#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "math/reference_shutter.h"
#include "rayweld/mapper.h"

namespace rayweld {

/// rig_from_world at a time in seconds. Frames are a quarter of a second apart.
using RigPath = std::function<Rigid3d(double)>;

inline Rigid3d StandingAt(const Vec3d& place, const Vec3d& turn) {
  const Mat3d rotation = RotationFromVector(turn);
  return {rotation, -(rotation * place)};
}

/// Mostly along x, with turns about every axis.
inline Rigid3d ByHand(double t) {
  return StandingAt(
      {t - 1.5, 0.3 * std::sin(2 * t), 0.5 * std::sin(1.3 * t)},
      {0.15 * std::sin(1.7 * t), 0.25 * std::sin(1.1 * t + 1), 0.15 * std::cos(2.3 * t)});
}

struct HallPlan {
  std::vector<Rigid3d> cameras_from_rig;
  std::vector<Camera> cameras;  ///< By default 60° wide.
  RigPath path = ByHand;
  int frames = 12;
  /// How many frames late a camera's photo is; nothing if it is missing, or NAN if it is blank.
  std::function<std::optional<double>(int frame, int camera)> lag = [](int, int) { return 0.0; };
};

/// Keypoints and matches of a rig in a hall, in metres, with points 3 to 7 m away on every side.
class Hall {
 public:
  static constexpr int kCapacity = 900;
  static constexpr double kInterval = 0.25;

  explicit Hall(HallPlan plan) : plan_(std::move(plan)) {
    plan_.cameras.resize(plan_.cameras_from_rig.size(),
                         CentredCamera(Lens::kSimpleRadial, 800, 600, 690));
    const bool is_wide = plan_.cameras[0].lens == Lens::kOpenCvFisheye;
    for (int i = 0; i < (is_wide ? 1200 : 6000); ++i) {
      const Vec3d direction =
          Normalized(Vec3d{random_.Normal(), random_.Normal(), random_.Normal()});
      points_.push_back(direction * random_.Uniform(4.5, 7));
    }
    truth.cameras = capture.cameras = plan_.cameras;
    for (int camera = 0; camera < std::ssize(plan_.cameras); ++camera) {
      capture.cameras[camera].has_focal_prior = true;
      capture.cameras[camera].readout_s = {};
      for (int frame = 0; frame < plan_.frames; ++frame) {
        if (const auto lag = plan_.lag(frame, camera)) AddImage(frame, camera, *lag);
      }
    }
    if (plan_.cameras.size() == 1) return;
    capture.frames.resize(plan_.frames);
    capture.rigs.emplace_back();
    for (int camera = 0; camera < std::ssize(plan_.cameras); ++camera)
      capture.rigs[0].cameras.push_back({camera});
  }

  void GiveThePoses() {
    for (Mount& mount : std::span(capture.rigs[0].cameras).subspan(1)) {
      mount.camera_from_rig = ToPose(plan_.cameras_from_rig[mount.camera]);
    }
  }

  Mapping Map(Context& context,
              const MapperOptions& options = {.refine_principal_point = false}) const {
    MatchSet set;
    std::vector<int> offsets{0};
    std::vector<Match> matches;
    std::vector<int> counts;
    for (int first = 0; first < std::ssize(features_); ++first) {
      counts.push_back(static_cast<int>(features_[first].size()));
      for (int second = first + 1; second < std::ssize(features_); ++second) {
        if (std::abs(frames_[first] - frames_[second]) > 3) continue;
        for (const auto& [point, feature] : features_[first]) {
          const auto other = features_[second].find(point);
          if (other != features_[second].end()) matches.push_back({feature, other->second});
        }
        set.pairs.push_back({first, second});
        offsets.push_back(static_cast<int>(matches.size()));
      }
    }
    set.offsets = ToDevice(context, offsets);
    set.matches = ToDevice(context, matches);
    const FeatureSet features{.capacity = kCapacity,
                              .counts = ToDevice(context, counts),
                              .keypoints = ToDevice(context, keypoints_)};
    return Reconstruct(context, capture, features, set, options);
  }

  /// The length of the model's longest line between two cameras, over the true one.
  double ScaleOf(const Model& model) const {
    const auto centre = [](const View& view) { return Centre(ToRigid(view.camera_from_world)); };
    const View& first = model.views.front();
    const View& far = *std::ranges::max_element(
        model.views, {}, [&](const View& view) { return Norm(centre(view) - centre(first)); });
    return Norm(centre(far) - centre(first)) /
           Norm(centre(truth.views[far.id - 1]) - centre(truth.views[first.id - 1]));
  }

  Capture capture;
  Model truth;

 private:
  void AddImage(int frame, int index, double lag) {
    const Camera& camera = plan_.cameras[index];
    const auto pose_at = [&](double time) {
      return plan_.cameras_from_rig[index] * plan_.path(time);
    };
    const double time = (frame + (std::isnan(lag) ? 0 : lag)) * kInterval;
    constexpr double kStep = 1e-5;
    const Rigid3d pose = pose_at(time);
    const Rigid3d later = pose_at(time + kStep);
    const Velocity velocity{
        (VectorFromRotation(Transpose(later.rotation) * pose.rotation) / kStep).entries,
        ((Centre(later) - Centre(pose)) / kStep).entries};
    const std::string name = std::to_string(index) + '/' + std::to_string(frame);
    truth.views.push_back(
        {.name = name, .camera = index, .camera_from_world = ToPose(pose), .velocity = velocity});
    capture.images.push_back(
        {.name = name,
         .camera = index,
         .metadata = {.taken_s = frame * kInterval},
         .frame = plan_.cameras.size() > 1 ? std::optional(frame) : std::nullopt});
    frames_.push_back(frame);
    std::map<int, int>& features = features_.emplace_back();
    const double widest = Radians(camera.lens == Lens::kOpenCvFisheye ? 100 : 50);
    for (int point = 0;
         point < std::ssize(points_) && !std::isnan(lag) && features.size() < kCapacity; ++point) {
      if (AngleBetween(pose * points_[point], Vec3d{0, 0, 1}) > widest) continue;
      const Vec2f pixel = Cast<float>(RollingPixel(camera, pose, velocity, points_[point]) +
                                      0.3 * Vec2d{random_.Normal(), random_.Normal()});
      if (pixel[0] < 0 || pixel[1] < 0 || pixel[0] > static_cast<float>(camera.width) ||
          pixel[1] > static_cast<float>(camera.height))
        continue;
      features.emplace(point, features.size());
      keypoints_.push_back({.x = pixel[0], .y = pixel[1], .scale = 1});
    }
    keypoints_.resize(features_.size() * kCapacity);
  }

  HallPlan plan_;
  Random random_{4};
  std::vector<Vec3d> points_;
  std::vector<int> frames_;
  std::vector<std::map<int, int>> features_;  ///< Of each image, by point.
  std::vector<Keypoint> keypoints_;
};

}  // namespace rayweld
