// Six more unknowns for each frame can flatten a scene (Albl, Sugimoto and Pajdla, "Degeneracies in
// rolling shutter SfM", 2016). So each velocity has a prior, which is learnt from the capture in
// rounds: its mean is a multiple of the velocity along the path, and its deviation is the scatter
// about that. With the photos' times, that multiple gives the readout time.
#include "sfm/shutter/rolling_shutter.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "sfm/refine/lens_uncertainty.h"
#include "sfm/refine/refinement.h"
#include "sfm/refine/triangulation.h"
#include "sfm/shutter/path_velocities.h"
#include "sfm/tracks/track_establishment.h"

namespace rayweld {
namespace {

/// Seconds, until it is estimated: a phone's or a drone's.
constexpr double kUsualReadout = 0.03;
/// Pixels. A shutter moves the edges of a photo this far before the matches are lost anyway.
constexpr double kShutterErrorPx = 10;
/// Radians, and shares of the distance to the scene, in one readout: the first priors' deviation,
/// which is some tens of pixels, and the least of the learnt ones, which is far below one.
constexpr double kWidestMotion = 0.02;
constexpr double kLeastMotion = 1e-4;
/// What a frame's observations are worth against its prior. They err together where the lens model
/// falls short, and at their full number they would bend a real scene by degrees to explain that.
constexpr double kIndependentObservations = 100;
/// A share of the cost that velocities must get below. Photos from a tripod keep 0.97 and more.
constexpr double kShutterCostShare = 0.93;
constexpr AdjustmentLimits kShutterTrial{1, 600, 20, 1e-3};
constexpr std::array<RefinementRound, 3> kShutterRounds{{
    {4, {1, 600, 15, 1e-3}},
    {2, {1, 1000, 15, 1e-4}},
    {1.5, {0.5, 2000, 15, 1e-4}},
}};
/// Images. With fewer, a path says nothing of its camera.
constexpr int kMinPathImages = 6;
/// A share of a readout time, as a standard deviation, up to which it counts as estimated.
constexpr double kMaxReadoutDeviation = 0.15;

/// The angular and then the linear part.
constexpr std::array kParts{&Velocity::angular_rad_s, &Velocity::linear};

struct Regression {
  double products = 0;
  double squares = 0;
  int images = 0;

  double slope() const { return images >= kMinPathImages && squares > 0 ? products / squares : 0; }
};

/// Least squares of velocities on those along the path, mostly by their changes from frame to
/// frame: a steady motion only shears or flattens the scene, which the photos hardly show.
struct PathRegression : Regression {
  void Add(const Vec3d& along, const Vec3d& found) {
    constexpr double kSteadyWeight = 0.01;
    const auto [last_along, last_found] = last.value_or(std::pair(along, found));
    products += Dot(along - last_along, found - last_found) / 2 + kSteadyWeight * Dot(along, found);
    squares += SquaredNorm(along - last_along) / 2 + kSteadyWeight * SquaredNorm(along);
    last = {along, found};
    ++images;
  }

  std::optional<std::pair<Vec3d, Vec3d>> last;
};

class ShutterFitter {
 public:
  ShutterFitter(const MapperContext& mapper, Scene& scene)
      : mapper_(mapper),
        scene_(scene),
        units_{1, TypicalDepth(scene)},
        paths_(DifferentiatePaths(scene)) {
    for (Camera& camera : scene.capture.cameras) {
      is_given_.push_back(camera.readout_s != Camera().readout_s);
      if (!is_given_.back()) camera.readout_s[ReadoutAxis(camera)] = kUsualReadout;
    }
    for (const CaptureRig& rig : scene.capture.rigs) {
      for (const Mount& mount : rig.cameras) {
        if (scene.mounts.contains(mount.camera))
          group_of_[mount.camera] = rig.cameras.front().camera;
      }
    }
  }

  bool Fit() {
    const Tracks tracks = EstablishTracks(mapper_, VerifyByPoses(mapper_, scene_, kShutterErrorPx));
    Triangulate(mapper_, tracks, kShutterErrorPx, scene_);
    const double global_cost = Adjust(Calibrate::kEverything, kShutterTrial);

    // Where a photo does not show its motion, as on a straight drive, only a given time says it.
    for (int camera = 0; camera < std::ssize(is_given_); ++camera) {
      const bool is_signed = ReadoutAxis(scene_.capture.cameras[camera]) == 1;
      if (is_given_[camera] && paths_.is_timed[camera] && is_signed)
        slopes_[GroupOf(camera)] = {0, 1};
    }
    scene_.velocities.resize(scene_.images());
    SetPriors({kWidestMotion, kWidestMotion});
    for (const VelocityPrior& prior : scene_.velocity_priors)
      scene_.velocities[prior.view] = prior.mean;
    const double cost = Adjust(Calibrate::kEverything, kShutterTrial);
    if (!(cost < kShutterCostShare * global_cost)) return false;

    for (const RefinementRound& round : kShutterRounds) {
      Triangulate(mapper_, tracks, round.max_error_px, scene_);
      BalanceReadouts();
      SetPriors(Learn());
      Adjust(Calibrate::kEverything, round.adjustment);
    }
    Triangulate(mapper_, tracks, kFinalErrorPx, scene_);
    SetPriors(EstimateReadouts());
    return true;
  }

 private:
  using Pair = std::array<double, 2>;  ///< For each of kParts.

  /// The cameras of a rig have one velocity, and so one slope.
  int GroupOf(int camera) const {
    return group_of_.contains(camera) ? group_of_.at(camera) : camera;
  }
  double ReadoutOf(int image) const {
    return Norm(Vec2d{scene_.capture.cameras[scene_.CameraOf(image)].readout_s});
  }

  double Adjust(Calibrate calibrate, const AdjustmentLimits& limits) {
    return AdjustCameras(mapper_, {calibrate, limits, scene_.held_principal_points}, scene_)
        .final_cost;
  }

  Velocity Expected(int image) {
    Velocity velocity = paths_.of_image[image].value_or(Velocity{});
    const Pair slopes = slopes_[GroupOf(scene_.CameraOf(image))];
    for (int part = 0; part < 2; ++part) {
      for (double& value : velocity.*kParts[part]) value *= slopes[part];
    }
    return velocity;
  }

  /// The deviations are of the motion in one readout, as kWidestMotion is.
  void SetPriors(const Pair& deviations) {
    const double noise_px = std::max(EstimateNoisePx(mapper_.matched, scene_), kLeastNoisePx);
    scene_.velocity_priors.clear();
    std::vector<bool> is_done(scene_.capture.frames.size());
    for (int image = 0; image < scene_.images(); ++image) {
      const std::optional<int> frame = scene_.FrameOf(image);
      if (!scene_.poses[image] || (frame && is_done[*frame])) continue;
      if (frame) is_done[*frame] = true;
      const double factor = std::sqrt(kIndependentObservations) / noise_px / ReadoutOf(image);
      scene_.velocity_priors.push_back({image, Expected(image), factor * units_[0] * deviations[0],
                                        factor * units_[1] * deviations[1]});
    }
  }

  /// Sets the slopes, and returns the deviations about them. Those are measured from one frame to
  /// the next, since a scene that is being flattened shifts all velocities alike.
  Pair Learn() {
    paths_ = DifferentiatePaths(scene_);
    regressions_.clear();
    for (const VelocityPrior& prior : scene_.velocity_priors) {
      const std::optional<Velocity>& along = paths_.of_image[prior.view];
      for (int part = 0; along && part < 2; ++part) {
        regressions_[GroupOf(scene_.CameraOf(prior.view))][part].Add(
            {*along.*kParts[part]}, {scene_.velocities[prior.view].*kParts[part]});
      }
    }
    for (const auto& [group, parts] : regressions_)
      slopes_[group] = {parts[0].slope(), parts[1].slope()};
    Pair deviations{};
    for (int part = 0; part < 2; ++part) {
      double sum = 0;
      std::optional<Vec3d> before;
      for (const VelocityPrior& prior : scene_.velocity_priors) {
        const Vec3d rest = (Vec3d{scene_.velocities[prior.view].*kParts[part]} -
                            Vec3d{Expected(prior.view).*kParts[part]}) *
                           (ReadoutOf(prior.view) / units_[part]);
        sum += SquaredNorm(rest - before.value_or(rest)) / 2;
        before = rest;
      }
      deviations[part] =
          std::clamp(std::sqrt(sum / 3 / static_cast<double>(scene_.velocity_priors.size())),
                     kLeastMotion, kWidestMotion);
    }
    return deviations;
  }

  /// The cameras of a rig share velocities, so the errors show the ratios of their readout times.
  /// Errors are linear in a camera's time, and each gets one step of least squares.
  void BalanceReadouts() {
    if (group_of_.empty()) return;
    std::map<int, Regression> sums;
    for (int point = 0; point < scene_.tracks.size(); ++point) {
      for (const Observation& seen : scene_.tracks[point]) {
        const Vec2d pixel = mapper_.matched.Pixel(seen);
        const Vec2d error = scene_.ErrorOf(point, seen.view, pixel);
        const Vec2d effect =
            error - Miss(scene_.IntrinsicsOf(seen.view),
                         scene_.poses[seen.view].value() * scene_.points[point], pixel);
        Regression& own = sums[scene_.CameraOf(seen.view)];
        own = {own.products - Dot(effect, error), own.squares + SquaredNorm(effect),
               own.images + 1};
      }
    }
    for (const auto& [camera, group] : group_of_) {
      if (is_given_[camera]) continue;
      for (double& seconds : scene_.capture.cameras[camera].readout_s)
        seconds *= 1 + sums[camera].slope();
    }
  }

  /// Velocities that are a multiple of the path's mean that the readout time is that multiple of
  /// the assumed one. Returns the deviations of the priors.
  Pair EstimateReadouts() {
    const Pair deviations = Learn();
    std::map<int, double> factors;
    for (const VelocityPrior& prior : scene_.velocity_priors) {
      const int camera = scene_.CameraOf(prior.view);
      if (is_given_[camera] || factors.contains(GroupOf(camera))) continue;
      double weights = 0;
      double sum = 0;
      for (int part = 0; part < 2; ++part) {
        const Regression& fit = regressions_[GroupOf(camera)][part];
        const double weight =
            fit.squares * Square(ReadoutOf(prior.view) / (units_[part] * deviations[part]));
        weights += weight;
        sum += weight * fit.slope();
      }
      const bool is_clear =
          paths_.is_timed[camera] && std::sqrt(weights) < kMaxReadoutDeviation * std::abs(sum);
      factors[GroupOf(camera)] = is_clear ? sum / weights : 1;
      scene_.has_assumed_readout |= !is_clear;
    }
    for (int camera = 0; camera < std::ssize(is_given_); ++camera) {
      if (!factors.contains(GroupOf(camera))) continue;
      for (double& seconds : scene_.capture.cameras[camera].readout_s)
        seconds *= factors[GroupOf(camera)];
    }
    for (int image = 0; image < scene_.images(); ++image) {
      const auto factor = factors.find(GroupOf(scene_.CameraOf(image)));
      if (factor == factors.end()) continue;
      for (const auto part : kParts) {
        for (double& value : scene_.velocities[image].*part) value /= factor->second;
      }
    }
    return Learn();
  }

  const MapperContext& mapper_;
  Scene& scene_;
  Pair units_;  ///< Of the motions' deviations.
  PathVelocities paths_;
  std::vector<bool> is_given_;  ///< Each camera's readout time.
  std::map<int, int> group_of_;
  std::map<int, Pair> slopes_;  ///< By group, as are the regressions.
  std::map<int, std::array<PathRegression, 2>> regressions_;
};

}  // namespace

void FitRollingShutter(const MapperContext& mapper, Scene& scene) {
  Scene rolling = scene;
  if (ShutterFitter(mapper, rolling).Fit()) scene = std::move(rolling);
  mapper.clock.Finish("shutter");
}

}  // namespace rayweld
