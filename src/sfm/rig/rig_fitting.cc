#include "sfm/rig/rig_fitting.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "sfm/checks/consistency.h"
#include "sfm/checks/photo_warning.h"
#include "sfm/refine/iterative_refinement.h"
#include "sfm/refine/refinement.h"
#include "sfm/rig/frames.h"
#include "sfm/rig/measurement.h"
#include "sfm/rig/thresholds.h"

namespace rayweld {
namespace {

void ScaleScene(double factor, Scene& scene) {
  for (Vec3d& point : scene.points) point *= factor;
  for (auto& pose : scene.poses) {
    if (pose) pose->translation *= factor;
  }
  for (Velocity& velocity : scene.velocities) {
    for (double& value : velocity.linear) value *= factor;
  }
  for (auto& [camera, mount] : scene.mounts) {
    for (double& value : mount.translation) value *= factor;
  }
}

/// Whether a pose in a rig is the measured one. A baseline within the noise has no direction.
bool IsBorneOut(const Rigid3d& given, const Rigid3d& measured, double lever_deviation) {
  const Vec3d lever = Centre(measured);
  const bool has_direction =
      Norm(given.translation) > 0 && lever_deviation < kOpenScaleDeviation * Norm(lever);
  return RotationAngle(given.rotation * Transpose(measured.rotation)) <= kMaxGivenTurn &&
         (!has_direction || AngleBetween(Centre(given), lever) <= kMaxGivenSwerve);
}

class RigFitter {
 public:
  RigFitter(const MapperContext& mapper, const std::vector<bool>& may_add, Scene& scene)
      : mapper_(mapper), may_add_(may_add), scene_(scene), given_(GivenMounts(scene.capture)) {}

  std::vector<Warning> Fit(const JoinDoubts& doubts) && {
    const std::optional<RigScale> scale = MeasureScale(scene_.capture, MeasureMounts(scene_));
    if (scale) ScaleScene(1 / scale->units_per_metre, scene_);
    has_scale_ = scale.has_value();
    measured_ = MeasureMounts(scene_);
    if (!SetStraysApart() || !Mount()) return std::move(warnings_);

    if (!doubts.loose_cameras.empty()) {
      Warn(ImagesOf(doubts.loose_cameras),
           "they share no points with the rig's other cameras, and it turned too little to show "
           "how far apart those are; give their poses in the rig, or also tilt and turn it");
    }
    const double deviation = scale ? std::max(scale->deviation, doubts.scale_deviation) : 0;
    scene_.is_in_metres = scale && deviation <= kOpenScaleDeviation;
    if (deviation > kMaxScaleDeviation) {
      Warn(ImagesOf(AllCameras()),
           fmt::format("the rig's baseline {}; have its cameras see near things together, or turn "
                       "it while it moves",
                       scene_.is_in_metres
                           ? fmt::format("fixes the scale only to {:.0f}%", 100 * deviation)
                           : "does not show in them, so the model is not in metres"));
    }
    return std::move(warnings_);
  }

 private:
  std::vector<int> AllCameras() const {
    std::vector<int> cameras;
    for (const auto& [camera, mount] : measured_) cameras.push_back(camera);
    return cameras;
  }

  std::vector<int> ImagesOf(const std::vector<int>& cameras) const {
    std::vector<int> images;
    for (int image = 0; image < scene_.images(); ++image) {
      if (scene_.poses[image] && std::ranges::count(cameras, scene_.CameraOf(image)) > 0)
        images.push_back(image);
    }
    return images;
  }

  void Warn(const std::vector<int>& images, std::string_view text) {
    std::vector<std::string> names;
    names.reserve(images.size());
    for (const int image : images) names.push_back(scene_.capture.images[image].name);
    if (!names.empty())
      warnings_.push_back(WarnOfPhotos(WarningCode::kRigMisfit, std::move(names), text));
  }

  /// Gives an image that stands apart from its frame a frame of its own. False if there are so many
  /// that there is no rig to speak of.
  bool SetStraysApart() {
    const TracksByImage points_of(mapper_.cpu(), scene_.tracks, scene_.images());
    const double depth = TypicalDepth(scene_);
    const auto anchor_from_world = [&](int image) {
      return Inverse(measured_.at(scene_.CameraOf(image)).camera_from_anchor) *
             scene_.poses[image].value();
    };
    std::vector<int> strays;
    int shared_frames = 0;
    int stray_frames = 0;
    for (std::vector<int>& images : ImagesOfFrames(scene_.capture)) {
      std::erase_if(images, [&](int i) {
        return !scene_.poses[i] || !measured_.contains(scene_.CameraOf(i));
      });
      if (images.size() < 2) continue;
      const Rigid3d best = anchor_from_world(
          std::ranges::max(images, {}, [&](int i) { return points_of[i].size(); }));
      const std::size_t before = strays.size();
      for (const int image : images) {
        const Rigid3d own = anchor_from_world(image);
        const bool is_apart =
            RotationAngle(own.rotation * Transpose(best.rotation)) > kMaxFrameTurn ||
            Norm(Centre(own) - Centre(best)) > kMaxFrameShift * depth;
        // With few points it is the image's own pose that is in doubt, and the rig mends that.
        if (is_apart && std::ssize(points_of[image]) >= kEnoughLongTracks) strays.push_back(image);
      }
      ++shared_frames;
      stray_frames += strays.size() > before ? 1 : 0;
    }
    if (stray_frames > kMaxStrayFrameShare * shared_frames) {
      Warn(strays, kNoRig);
      return false;
    }
    Warn(strays,
         "they were not taken where the other photos of their frames were, so each was placed "
         "by itself; check for dropped frames and for cameras that are out of step");
    for (const int image : strays) {
      std::optional<int>& frame = scene_.capture.images[image].frame;
      scene_.capture.frames.push_back({.rig = scene_.capture.frames[frame.value()].rig});
      frame = scene_.capture.frames.size() - 1;
    }
    return true;
  }

  /// The measured pose of a camera in the axes of the given ones, by way of the first that is both.
  Rigid3d InGivenAxes(const CaptureRig& rig, int camera) const {
    const Rigid3d& own = measured_.at(camera).camera_from_anchor;
    for (const auto& base : rig.cameras) {
      if (given_.contains(base.camera) && measured_.contains(base.camera)) {
        return own * Inverse(measured_.at(base.camera).camera_from_anchor) *
               ToRigid(given_.at(base.camera));
      }
    }
    return own;
  }

  /// Says which given poses the photos contradict, and how they may have been mistaken.
  bool CheckGivenMounts() {
    std::vector<int> wrong;
    bool are_inverted = true;
    for (const CaptureRig& rig : scene_.capture.rigs) {
      for (const auto& [camera, pose, baseline_m] : rig.cameras) {
        if (!pose || !measured_.contains(camera)) continue;
        const auto fits = [&, camera = camera](const Rigid3d& given) {
          return IsBorneOut(given, InGivenAxes(rig, camera), measured_.at(camera).lever_deviation);
        };
        if (fits(ToRigid(*pose))) continue;
        wrong.push_back(camera);
        are_inverted &= fits(Inverse(ToRigid(*pose)));
      }
    }
    Warn(ImagesOf(wrong),
         fmt::format(
             "they contradict their camera's pose in the rig, which was estimated instead; {}",
             are_inverted ? "its inverse fits, so give the camera from the rig, or swap the folders"
                          : "check it: the quaternion is w, x, y, z, and the axes are right, down "
                            "and forward"));
    return wrong.empty();
  }

  Scene Mounted(bool holds_given) const {
    Scene scene = scene_;
    for (const CaptureRig& rig : scene.capture.rigs) {
      const bool has_axes = std::ranges::any_of(rig.cameras, [&](const auto& mount) {
        return given_.contains(mount.camera) && measured_.contains(mount.camera);
      });
      for (const auto& mount : rig.cameras) {
        const auto given = given_.find(mount.camera);
        // A camera that is not placed at all can still follow its rig, if lengths mean something.
        if (holds_given && has_axes && given != given_.end() &&
            (has_scale_ || measured_.contains(mount.camera) ||
             Norm(Vec3d{given->second.translation}) == 0)) {
          scene.mounts.insert(*given);
        } else if (measured_.contains(mount.camera)) {
          scene.mounts[mount.camera] = ToPose(InGivenAxes(rig, mount.camera));
          scene.refined_mounts.push_back(mount.camera);
        }
      }
    }
    PlaceFrames(mapper_.cpu(), may_add_, scene);
    AdjustCameras(mapper_, {Calibrate::kNothing, kMountAdjustment}, scene);
    RefineCoarsely(mapper_, Tracks(scene.tracks), scene);
    RefineFinely(mapper_, scene);
    return scene;
  }

  bool Mount() {
    const double share = mapper_.options.rolling_shutter ? kRollingRigScoreShare : kRigScoreShare;
    const double least_score = share * ReprojectionScore(mapper_, scene_);
    const auto accepts = [&](Scene scene) {
      if (ReprojectionScore(mapper_, scene) < least_score) return false;
      scene_ = std::move(scene);
      return true;
    };
    const bool has_given = given_.size() > scene_.capture.rigs.size() && CheckGivenMounts();
    if (has_given && accepts(Mounted(true))) return true;
    if (!accepts(Mounted(false))) {
      Warn(ImagesOf(AllCameras()), kNoRig);
      return false;
    }
    if (has_given) {
      Warn(ImagesOf(AllCameras()),
           "they do not quite fit the given rig, which was refined; calibrate it again, and check "
           "the lenses");
    }
    return true;
  }

  static constexpr std::string_view kNoRig =
      "they do not move as one rig, so each was placed by itself; check that the cameras are fixed "
      "and in step, and that photos of one name are of one moment";

  const MapperContext& mapper_;
  const std::vector<bool>& may_add_;
  Scene& scene_;
  std::map<int, Pose> given_;
  MeasuredMounts measured_;
  bool has_scale_ = false;
  std::vector<Warning> warnings_;
};

}  // namespace

std::vector<Warning> FitRigs(const MapperContext& mapper, const JoinDoubts& doubts,
                             const std::vector<bool>& may_add, Scene& scene) {
  return RigFitter(mapper, may_add, scene).Fit(doubts);
}

void RestoreRigScale(Cpu& cpu, Scene& scene) {
  if (scene.mounts.empty()) return;
  PlaceFrames(cpu, std::vector<bool>(scene.images()), scene);
  // Nothing holds the scale of estimated mounts in an adjustment.
  if (!scene.is_in_metres || scene.refined_mounts.empty()) return;
  const auto holds_scale = [&](const auto& entry) {
    return Norm(Vec3d{entry.second.translation}) > 0 &&
           std::ranges::count(scene.refined_mounts, entry.first) == 0;
  };
  const std::optional<RigScale> scale = MeasureScale(scene.capture, MeasureMounts(scene));
  if (scale && std::ranges::none_of(scene.mounts, holds_scale))
    ScaleScene(1 / scale->units_per_metre, scene);
}

}  // namespace rayweld
