#include "sfm/refine/lens_trials.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "math/lens_kinds.h"
#include "math/rank.h"
#include "sfm/refine/hidden_zooms.h"
#include "sfm/refine/lens_uncertainty.h"
#include "sfm/refine/refinement.h"
#include "sfm/refine/self_calibration.h"
#include "sfm/thresholds.h"

namespace rayweld {
namespace {

/// The camera with two or four terms of distortion, if its one term is large.
std::optional<Camera> WithRicherLens(const Camera& camera) {
  if (camera.lens != Lens::kSimpleRadial) return std::nullopt;
  const Intrinsics<double> k = ToIntrinsics(camera);
  const double corner = std::hypot(camera.width, camera.height) / 2 / k.fx;
  if (std::abs(k.distortion[0]) * Square(corner) < kStrongDistortion) return std::nullopt;
  Camera richer = camera;
  richer.lens = Lens::kRadial;
  if (k.distortion[0] < kFisheyeDistortion && corner > kFisheyeCorner) {
    richer.lens = Lens::kOpenCvFisheye;
    richer.parameters = {k.fx, k.fx, k.cx, k.cy};
  }
  return richer;
}

/// Panoramas have nothing to try.
bool HasLensesToTry(const Scene& scene) {
  return scene.CountPlaced() >= kMinImagesForTrials &&
         !std::ranges::all_of(scene.capture.cameras, IsPanorama);
}

bool IsClear(double change, double least, double deviation) {
  return std::abs(change) > std::max(least, kClearDeviations * deviation);
}

class LensTrials {
 public:
  LensTrials(const MapperContext& mapper, const Scene& scene)
      : mapper_(mapper),
        scene_(scene),
        sample_(Sample(mapper.cpu(), scene, kTrialAdjustment.tracks_per_image)),
        users_(scene.capture.cameras.size()) {
    for (int image = 0; image < scene.images(); ++image) {
      const int camera = scene.CameraOf(image);
      if (scene.poses[image] && !IsPanorama(scene.capture.cameras[camera])) ++users_[camera];
    }
    for (int i = 0; i < std::ssize(users_); ++i) {
      if (users_[i] < kMinImagesForTrials && scene.OwnerOf(i) == i &&
          !scene.lens_owners.contains(i))
        held_.push_back(i);
    }
    Scene unrevised = sample_;
    cost_ = Adjust(unrevised);
  }

  std::optional<LensRevision> Distortion(double cost_share) const {
    Scene trial = sample_;
    bool changed = false;
    for (std::size_t i = 0; i < users_.size(); ++i) {
      const std::optional<Camera> richer = WithRicherLens(trial.capture.cameras[i]);
      if (!richer) continue;
      const Vec2d guess = PrincipalPoint(trial.first_guess[i]);
      trial.capture.cameras[i] = trial.first_guess[i] = *richer;
      SetPrincipalPoint(guess, trial.first_guess[i]);
      changed = true;
    }
    if (!changed || Adjust(trial) >= cost_share * cost_) {
      return std::nullopt;
    }
    return LensRevision{std::move(trial)};
  }

  /// A squeezed picture and a crop. Either can pass for the other, so they are tried together.
  std::optional<LensRevision> Frame() const {
    Scene trial = sample_;
    std::vector<int> shared;
    for (int i = 0; i < std::ssize(users_); ++i) {
      if (users_[i] < kMinImagesToCalibrate || sample_.lens_owners.contains(i)) continue;
      shared.push_back(i);
      if (mapper_.options.choose_lenses) FreeAspectRatio(i, trial);
    }
    if (shared.empty()) return std::nullopt;
    const double cost = Adjust(trial, kTrialPriorFactor);
    const auto deviations = EstimateLensDeviations(mapper_, trial, Calibrate::kEverything);

    LensRevision revision{sample_};
    Scene& revised = revision.scene;
    for (const int i : shared) {
      bool changed = false;
      const Camera& found = trial.capture.cameras[i];
      const int cx = Describe(found.lens).focal_count;
      const double focal = found.parameters[0];
      const double side = std::max(found.width, found.height);
      const Vec2d guess = PrincipalPoint(sample_.first_guess[i]);
      const double focal_deviation = std::max(deviations[i][0], deviations[i][1]);
      const bool shows_focal = focal_deviation < kMaxZoomDeviation * focal;
      if (found.lens != sample_.capture.cameras[i].lens &&
          cost < (shows_focal ? kSqueezeCostShare : kRicherLensCostShare) * cost_ &&
          IsClear(found.parameters[1] - focal, kLeastSqueeze * focal, focal_deviation)) {
        revised.capture.cameras[i] = found;
        revised.first_guess[i] = trial.first_guess[i];
        revised.holds_tangential = changed = true;
        Zoom(i, 1, revised);
      }
      const double deviation = std::hypot(deviations[i][cx], deviations[i][cx + 1]);
      const bool is_determined = deviation < kMaxPrincipalPointDeviation * side;
      if (cost < (is_determined ? kCropCostShare : kRicherLensCostShare) * cost_ &&
          IsClear(Norm(PrincipalPoint(found) - guess), kLeastCropOffset * side, deviation)) {
        SetPrincipalPoint(PrincipalPoint(found), revised.capture.cameras[i]);
        SetPrincipalPoint(PrincipalPoint(found), revised.first_guess[i]);
        revision.needed_gain = kScoreGainWithoutPrior;
        changed = true;
      }
      if (changed) revision.reframed.push_back(i);
    }
    return revision.reframed.empty() ? std::nullopt : std::optional(std::move(revision));
  }

  /// A focal length for each image. The rest of the lens stays shared, or its principal point could
  /// stand in for a zoom that creeps as the camera moves.
  std::optional<LensRevision> Zooms(bool may_lengthen = false) const {
    Scene trial = sample_;
    std::vector<int> images;
    for (int image = 0; image < trial.images(); ++image) {
      const int camera = sample_.CameraOf(image);
      if (!trial.poses[image] || users_[camera] < 2) continue;
      const int owner = sample_.OwnerOf(camera);
      trial.lens_owners[owner] = trial.lens_owners[GiveOwnCamera(image, trial)] = owner;
      images.push_back(image);
    }
    if (images.empty()) return std::nullopt;
    const double cost = Adjust(trial);
    const auto deviations = EstimateLensDeviations(mapper_, trial, Calibrate::kEverything);
    std::vector<double> zooms;
    std::vector<double> doubts;
    for (const int image : images) {
      zooms.push_back(trial.IntrinsicsOf(image).fx / sample_.IntrinsicsOf(image).fx);
      doubts.push_back(deviations[trial.CameraOf(image)][0] / trial.IntrinsicsOf(image).fx);
    }
    const double usual = Median(zooms);
    const auto differing = [&](double ratio, bool clearly = true) {
      std::vector<std::size_t> indices;
      for (std::size_t i = 0; i < images.size(); ++i) {
        if (IsClear(std::log(zooms[i] / usual), std::log(ratio), clearly ? doubts[i] : 0))
          indices.push_back(i);
      }
      return indices;
    };
    const auto set_apart = [&](const std::vector<std::size_t>& some, double needed_gain) {
      LensRevision revision{sample_, needed_gain};
      for (const std::size_t i : some) {
        Zoom(GiveOwnCamera(images[i], revision.scene), zooms[i] / usual, revision.scene);
      }
      return revision;
    };
    const std::vector<std::size_t> zoomed = differing(kOtherLensRatio);
    const auto are_few = [&](const std::vector<std::size_t>& some) {
      return static_cast<double>(some.size()) <=
             kFewZoomedShare * static_cast<double>(images.size());
    };
    const std::vector<std::size_t> strays = differing(kSameFocalRatio);
    const bool is_determined = Median(doubts) < kMaxZoomDeviation;
    if (is_determined && !zoomed.empty() && are_few(strays)) return set_apart(zoomed, 1);
    const bool creeps = is_determined && cost < kCreepingCostShare * cost_ &&
                        !are_few(differing(kCreepingFocalRatio));
    if (!creeps && cost >= kSplitCostShare * cost_) {
      // With a wrong focal length an image keeps only its points of one depth, which hardly fix
      // the right one. Mapping again brings back the others, if the suspicion is true.
      const std::vector<std::size_t> suspects = differing(kOtherLensRatio, false);
      if (!suspects.empty() && cost < kSuspectedZoomCostShare * cost_)
        return set_apart(suspects, kScoreGainForSuspects);
      if (is_determined) return std::nullopt;
      auto revision =
          may_lengthen && Median(doubts) > kLongLensDeviation ? Lengthened() : std::nullopt;
      return revision ? revision : Hidden();
    }
    if (!zoomed.empty() || !creeps) trial.lens_owners = sample_.lens_owners;
    return LensRevision{std::move(trial), creeps ? 1 : kScoreGainToSplit};
  }

 private:
  /// With a long lens for the shared cameras whose short one was only a guess.
  std::optional<LensRevision> Lengthened() const {
    std::optional<LensRevision> revision;
    for (int i = 0; i < std::ssize(users_); ++i) {
      const Camera& camera = sample_.capture.cameras[i];
      const double factor =
          kLongRelativeFocal * std::max(camera.width, camera.height) / camera.parameters[0];
      if (users_[i] < kMinImagesToCalibrate || sample_.first_guess[i].has_focal_prior || factor < 2)
        continue;
      if (!revision) revision.emplace(sample_, kScoreGainForLongLens);
      revision->scene.capture.cameras[i] = sample_.first_guess[i];
      Zoom(i, factor * camera.parameters[0] / sample_.first_guess[i].parameters[0],
           revision->scene);
    }
    return revision;
  }

  std::optional<LensRevision> Hidden() const {
    std::optional<LensRevision> revision;
    for (const auto [image, factor] : FindHiddenZooms(mapper_, scene_)) {
      if (!revision) revision.emplace(sample_);
      Zoom(GiveOwnCamera(image, revision->scene), factor, revision->scene);
    }
    return revision;
  }

  double Adjust(Scene& trial, double prior_factor = 1) const {
    const AdjustmentPlan plan{.calibrate = Calibrate::kEverything,
                              .limits = kTrialAdjustment,
                              .held_principal_points = held_,
                              .prior_factor = prior_factor};
    return AdjustCameras(mapper_, plan, trial).final_cost;
  }

  const MapperContext& mapper_;
  const Scene& scene_;
  Scene sample_;
  std::vector<int> users_;  ///< For each camera, how many placed images have it. 0 for panoramas.
  std::vector<int> held_;   ///< Cameras with too few of them to try their principal point.
  double cost_ = 0;
};

}  // namespace

std::optional<LensRevision> ReviseLenses(const MapperContext& mapper, const Scene& scene,
                                         bool is_settled) {
  const MapperOptions& options = mapper.options;
  const bool may_reframe = options.choose_lenses || options.refine_principal_point;
  if (!HasLensesToTry(scene) || !(may_reframe || options.split_cameras)) {
    return std::nullopt;
  }
  const LensTrials trials(mapper, scene);
  std::optional<LensRevision> revision;
  if (options.choose_lenses) revision = trials.Distortion(kRicherLensCostShare);
  if (!revision && may_reframe) revision = trials.Frame();
  if (!revision && options.split_cameras) revision = trials.Zooms(is_settled);
  mapper.clock.Finish("lenses");
  return revision;
}

bool NeedsForbiddenLens(const MapperContext& mapper, const Scene& scene) {
  const MapperOptions& options = mapper.options;
  const bool holds_lens = !options.choose_lenses || !options.refine_principal_point;
  if (!HasLensesToTry(scene) || (!holds_lens && options.split_cameras)) return false;
  const MapperOptions everything{
      .seed = options.seed, .split_cameras = true, .choose_lenses = true};
  const MapperContext free{mapper.context, mapper.on_device, everything, mapper.clock};
  const LensTrials trials(free, scene);
  return (holds_lens && (trials.Distortion(kMisfitCostShare) || trials.Frame())) ||
         (!options.split_cameras && trials.Zooms());
}

}  // namespace rayweld
