// Bundle adjustment of a Model, by way of a BundleProblem.
#include <utility>

#include "base/require.h"
#include "bundle/cameras/validate.h"
#include "math/reprojection_errors.h"
#include "math/rigs.h"
#include "rayweld/bundle.h"

namespace rayweld {
namespace {

BundleProblem ToProblem(const Model& model) {
  Require(model.track_offsets.size() == model.points.size() + 1,
          "the model has {} track offsets for {} points; pass one more offset than points",
          model.track_offsets.size(), model.points.size());
  BundleProblem problem{.cameras = model.cameras};
  const bool has_rigs = HasSoundRigs(model);
  if (has_rigs) {
    problem.rigs = model.rigs;
    problem.frames = model.frames;
  }
  for (const View& view : model.views) {
    problem.views.push_back({.camera = view.camera,
                             .camera_from_world = view.camera_from_world,
                             .frame = has_rigs ? view.frame : std::nullopt,
                             .velocity = view.velocity});
  }
  for (int point = 0; point < std::ssize(model.points); ++point) {
    problem.points.push_back(model.points[point].position);
    for (const auto [view, feature] : model.track(point)) {
      Require(view >= 0 && view < std::ssize(model.views) && feature >= 0 &&
                  feature < std::ssize(model.views[view].pixels),
              "point {} is seen as feature {} of view {}, which the model lacks; mend its track",
              model.points[point].id, feature, view);
      problem.observations.push_back(
          {.view = view, .point = point, .pixel = model.views[view].pixels[feature]});
    }
  }
  return problem;
}

}  // namespace

BundleSummary AdjustBundle(Context& context, Model& model, const BundleOptions& options) {
  BundleProblem problem = ToProblem(model);
  Require(!problem.observations.empty(),
          "the model has no observations of points, so there is nothing to adjust; check that its "
          "points3D file is whole, or triangulate points first");
  for (const Camera& camera : model.cameras) {
    for (int i = 0; i < Describe(camera.lens).focal_count; ++i) {
      RequireFiniteFocal(camera.parameters[i], camera.id);
    }
  }
  BundleSummary summary = AdjustBundle(context, problem, options);
  if (summary.termination == BundleTermination::kNonFiniteCost) return summary;

  model.cameras = std::move(problem.cameras);
  if (!problem.rigs.empty()) model.rigs = std::move(problem.rigs);
  for (std::size_t view = 0; view < model.views.size(); ++view) {
    model.views[view].camera_from_world = problem.views[view].camera_from_world;
    model.views[view].velocity = problem.views[view].velocity;
  }
  for (std::size_t point = 0; point < model.points.size(); ++point) {
    model.points[point].position = problem.points[point];
  }
  UpdatePointErrors(model);
  return summary;
}

}  // namespace rayweld
