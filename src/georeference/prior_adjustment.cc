#include "georeference/prior_adjustment.h"

#include <algorithm>
#include <cmath>

#include "georeference/similarity.h"
#include "math/rank.h"
#include "rayweld/lens_parameters.h"

namespace rayweld {
namespace {

/// Tie points err together, as where the lens model falls short, so thousands of them are worth far
/// less than their number. Against them, each control point enters this many times.
constexpr int kControlCopies = 32;

/// Over flat ground, the focal length trades against the height of the cameras.
std::vector<IntrinsicPrior> StayNear(const Model& model) {
  constexpr double kFocalShare = 0.005;
  constexpr double kDistortion = 0.05;
  std::vector<IntrinsicPrior> priors;
  for (int index = 0; const Camera& camera : model.cameras) {
    for (int i = 0; i < Describe(camera.lens).parameter_count; ++i) {
      const LensParameterKind kind = ParametersOf(camera.lens)[i].kind;
      if (kind == LensParameterKind::kPrincipalPoint || kind == LensParameterKind::kImageSize)
        continue;
      const double value = camera.parameters[i];
      const bool is_focal = kind == LensParameterKind::kFocalLength;
      priors.push_back({index, i, value, is_focal ? kFocalShare * std::abs(value) : kDistortion});
    }
    ++index;
  }
  return priors;
}

double LossScalePx(const Model& model) {
  constexpr double kTypicalErrors = 3;
  std::vector<double> errors(model.points.size());
  std::ranges::transform(model.points, errors.begin(), &Point::error_px);
  return std::max(1.0, kTypicalErrors * Median(std::move(errors)));
}

/// Adds control points to a model for as long as it lives.
class AddedPoints {
 public:
  AddedPoints(Model& model, std::span<const ControlPrior> control)
      : model_(model), points_(model.points.size()) {
    for (const View& view : model.views) features_.push_back(view.pixels.size());
    for (const auto& [mean, deviation, start, marks] : control) {
      for (int copy = 0; copy < kControlCopies; ++copy) {
        priors_.push_back({static_cast<int>(model.points.size()), mean.entries, deviation.entries});
        model.points.push_back({.position = start.entries});
        for (const auto& [view, pixel] : marks) {
          model.observations.push_back({view, static_cast<int>(model.views[view].pixels.size())});
          model.views[view].pixels.push_back(pixel.entries);
        }
        model.track_offsets.push_back(static_cast<int>(model.observations.size()));
      }
    }
  }
  AddedPoints(const AddedPoints&) = delete;
  AddedPoints& operator=(const AddedPoints&) = delete;
  ~AddedPoints() {
    model_.points.resize(points_);
    model_.track_offsets.resize(points_ + 1);
    model_.observations.resize(model_.track_offsets.back());
    for (std::size_t i = 0; i < features_.size(); ++i) model_.views[i].pixels.resize(features_[i]);
  }

  const std::vector<PointPrior>& priors() const { return priors_; }

 private:
  Model& model_;
  std::size_t points_;
  std::vector<std::size_t> features_;
  std::vector<PointPrior> priors_;
};

/// Cauchy's weights. At first the errors are mostly the model's bend, so their typical size only
/// sets what counts as an outlier. What an adjustment leaves is the positions' own error, and
/// widens deviations that were stated too small.
std::vector<PositionPrior> Reweigh(const Model& model, std::span<const PositionPrior> stated,
                                   bool may_shift, bool is_first) {
  constexpr double kDeviationsPerMedian = 1.4826;
  constexpr double kCauchyDeviations = 3;
  std::vector<PositionPrior> priors(stated.begin(), stated.end());
  if (priors.empty()) return priors;
  std::vector<Vec3d> errors;
  errors.reserve(priors.size());
  for (const PositionPrior& prior : priors) {
    errors.push_back(Centre(ToRigid(model.views[prior.view].camera_from_world)) -
                     Vec3d{prior.mean});
  }
  const Vec3d shift = may_shift ? MedianPoint(errors) : Vec3d{};
  for (std::size_t i = 0; i < priors.size(); ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      priors[i].mean[axis] += shift[axis];
      errors[i][axis] = std::abs(errors[i][axis] - shift[axis]) / priors[i].deviation[axis];
    }
  }
  Vec3d excess = kDeviationsPerMedian * MedianPoint(errors);
  for (double& factor : excess.entries) factor = std::max(factor, 1.0);
  for (std::size_t i = 0; i < priors.size(); ++i) {
    double squared = 0;
    for (int axis = 0; axis < 3; ++axis) squared += Square(errors[i][axis] / excess[axis]) / 3;
    for (int axis = 0; axis < 3; ++axis) {
      priors[i].deviation[axis] *=
          std::sqrt(1 + squared / Square(kCauchyDeviations)) * (is_first ? 1 : excess[axis]);
    }
  }
  return priors;
}

bool HaveSettled(std::span<const PositionPrior> before, std::span<const PositionPrior> after) {
  constexpr double kMostRatio = 2;
  return std::ranges::equal(before, after, [](const PositionPrior& a, const PositionPrior& b) {
    for (int axis = 0; axis < 3; ++axis) {
      const auto [small, large] = std::minmax(a.deviation[axis], b.deviation[axis]);
      if (large > kMostRatio * small || std::abs(a.mean[axis] - b.mean[axis]) > small) return false;
    }
    return true;
  });
}

}  // namespace

void AdjustToPriors(Context& context, Model& model, std::span<const PositionPrior> cameras,
                    std::span<const ControlPrior> control, const AlignOptions& options) {
  constexpr int kRounds = 3;
  constexpr int kIterations = 25;
  // Under Cauchy's loss, marks that the model misses by many pixels would not pull at all.
  BundleOptions bundle{.loss = Loss::kHuber,
                       .loss_scale_px = LossScalePx(model),
                       .refine_focal_length = options.refine_focal_length,
                       .refine_distortion = options.refine_distortion,
                       .priors = StayNear(model),
                       .max_iterations = kIterations,
                       .cost_tolerance = 1e-5};
  const AddedPoints added(model, control);
  bundle.point_priors = added.priors();
  for (int round = 0; round < kRounds; ++round) {
    std::vector<PositionPrior> priors = Reweigh(model, cameras, !control.empty(), round == 0);
    if (round > 0 && HaveSettled(bundle.position_priors, priors)) break;
    bundle.position_priors = std::move(priors);
    AdjustBundle(context, model, bundle);
  }
}

}  // namespace rayweld
