#include "bundle/cameras/validate.h"

#include <cmath>
#include <limits>
#include <set>
#include <string_view>

#include "base/require.h"

namespace rayweld {
namespace {

/// Entry `entry` of the list `list` refers to `index` among `count` of something.
void RequireIndex(std::string_view list, std::size_t entry, std::string_view what, int index,
                  std::size_t count) {
  if (static_cast<std::size_t>(index) < count) return;
  Fail(ErrorKind::kInvalidArgument, "{}[{}] names {} {}, but there are {}; count from 0", list,
       entry, what, index, count);
}

template <class Entry>
void RequireIntrinsics(std::string_view list, const std::vector<Entry>& entries,
                       const ProblemView& problem) {
  for (std::size_t i = 0; i < entries.size(); ++i) {
    RequireIndex(list, i, "camera", entries[i].camera, problem.cameras.size());
    RequireIndex(list, i, "parameter", entries[i].parameter,
                 Describe(problem.cameras[entries[i].camera].lens).parameter_count);
  }
}

void RequireBelief(std::span<const double> mean, std::span<const double> deviation) {
  for (const double value : mean) {
    Require(std::isfinite(value), "a prior's mean is {}; pass a finite one", value);
  }
  for (const double value : deviation) {
    Require(value > 0, "a prior's deviation is {}; pass a positive one", value);
  }
}

void ValidatePosePriors(const ProblemView& problem, const BundleOptions& options) {
  for (std::size_t i = 0; const auto& [view, mean, deviation] : options.position_priors) {
    RequireIndex("position_priors", i++, "view", view, problem.views.size());
    RequireBelief(mean, deviation);
  }
  for (std::size_t i = 0; const auto& [view, mean, angular, linear] : options.velocity_priors) {
    RequireIndex("velocity_priors", i++, "view", view, problem.views.size());
    RequireBelief(mean.angular_rad_s, {&angular, 1});
    RequireBelief(mean.linear, {&linear, 1});
  }
  std::set<int> points;
  for (const auto& [point, mean, deviation] : options.point_priors) {
    RequireIndex("point_priors", points.size(), "point", point, problem.points.size());
    RequireBelief(mean, deviation);
    Require(points.insert(point).second, "point {} has two priors; pass one", point);
  }
}

void ValidateRigs(const ProblemView& problem, const BundleOptions& options) {
  for (std::size_t i = 0; i < problem.frames.size(); ++i) {
    RequireIndex("frames", i, "rig", problem.frames[i].rig, problem.rigs.size());
  }
  for (std::size_t i = 0; i < problem.views.size(); ++i) {
    const std::optional<int>& frame = problem.views[i].frame;
    if (!frame) continue;
    RequireIndex("views", i, "frame", *frame, problem.frames.size());
    Require(problem.MountOf(i) != nullptr,
            "views[{}] has camera {}, which the rig of its frame lacks; add it to rigs[{}]", i,
            problem.views[i].camera, problem.frames[*frame].rig);
  }
  for (std::size_t i = 0; const int camera : options.refined_rig_cameras) {
    RequireIndex("refined_rig_cameras", i++, "camera", camera, problem.cameras.size());
  }
}

}  // namespace

void RequireFiniteFocal(double focal_px, std::size_t camera) {
  Require(std::isfinite(focal_px), "the focal length of camera {} is {}; pass a finite one", camera,
          focal_px);
}

void ValidateObservations(const ProblemView& problem) {
  for (std::size_t i = 0; i < problem.observations.size(); ++i) {
    RequireIndex("observations", i, "view", problem.observations[i].view, problem.views.size());
    RequireIndex("observations", i, "point", problem.observations[i].point, problem.points.size());
  }
}

void Validate(const ProblemView& problem, const BundleOptions& options) {
  Require(options.loss_scale_px > 0 && std::isfinite(options.loss_scale_px),
          "loss_scale_px is {}; pass a positive distance", options.loss_scale_px);
  Require(options.max_iterations >= 0, "max_iterations is {}; pass 0 or more",
          options.max_iterations);
  Require(options.cost_tolerance >= 0, "cost_tolerance is {}; pass 0 or more",
          options.cost_tolerance);
  Require(options.max_seconds.value_or(0) >= 0, "max_seconds is {}; pass 0 or more",
          options.max_seconds.value_or(0));
  Require(problem.observations.size() < std::numeric_limits<int>::max() / 2,
          "there are {} observations; split the problem into parts of under 2^30",
          problem.observations.size());

  for (std::size_t i = 0; i < problem.views.size(); ++i) {
    RequireIndex("views", i, "camera", problem.views[i].camera, problem.cameras.size());
  }
  for (std::size_t i = 0; i < options.fixed_views.size(); ++i) {
    RequireIndex("fixed_views", i, "view", options.fixed_views[i], problem.views.size());
  }
  for (std::size_t i = 0; i < options.fixed_points.size(); ++i) {
    RequireIndex("fixed_points", i, "point", options.fixed_points[i], problem.points.size());
  }
  ValidateRigs(problem, options);
  ValidatePosePriors(problem, options);
  RequireIntrinsics("fixed_intrinsics", options.fixed_intrinsics, problem);
  RequireIntrinsics("priors", options.priors, problem);
  for (const IntrinsicPrior& prior : options.priors) {
    Require(prior.deviation > 0, "a prior's deviation is {}; pass a positive one", prior.deviation);
  }
}

}  // namespace rayweld
