#include "rayweld/bundle.h"

#include <algorithm>
#include <numeric>

#include "bundle/camera_unknowns.h"
#include "bundle/explicit_schur.h"
#include "bundle/levenberg_marquardt.h"
#include "bundle/validate.h"

namespace rayweld {
namespace {

struct SortedObservations {
  std::vector<int> view_of;
  std::vector<int> point_of;
  std::vector<Vec2d> pixels;
};

SortedObservations SortByPoint(const BundleProblem& problem) {
  std::vector<int> next(problem.points.size());
  for (const BundleObservation& observation : problem.observations) ++next[observation.point];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
  const std::size_t count = problem.observations.size();
  SortedObservations sorted{.view_of = std::vector<int>(count),
                            .point_of = std::vector<int>(count),
                            .pixels = std::vector<Vec2d>(count)};
  for (const auto& [view, point, pixel] : problem.observations) {
    const int place = next[point]++;
    sorted.view_of[place] = view;
    sorted.point_of[place] = point;
    sorted.pixels[place] = {pixel};
  }
  return sorted;
}

Buffer<std::uint8_t> MarkFixedPoints(Context& context, const BundleProblem& problem,
                                     const BundleOptions& options) {
  if (options.fixed_points.empty()) return {};
  std::vector<std::uint8_t> is_fixed(problem.points.size());
  for (const int point : options.fixed_points) is_fixed[point] = 1;
  return ToDevice(context, is_fixed);
}

template <int kSlots>
BundleSummary Adjust(Context& context, BundleProblem& problem, const BundleOptions& options,
                     const Limits& limits) {
  using Residual = Reprojection<float, kSlots>;
  const SortedObservations sorted = SortByPoint(problem);
  const Visibility visibility(context, static_cast<int>(problem.views.size()),
                              static_cast<int>(problem.points.size()), sorted.view_of,
                              sorted.point_of);
  const Buffer<Vec2d> pixels = ToDevice(context, sorted.pixels);
  const Buffer<std::uint8_t> is_fixed_point = MarkFixedPoints(context, problem, options);
  const Objective<Residual> objective{
      .loss = {.kind = options.loss, .scale = options.loss_scale_px},
      .visibility = visibility.view(),
      .measurements = pixels,
      .is_fixed_point = is_fixed_point};

  const Unknowns unknowns = NumberUnknowns(problem, options, kSlots);
  State<Residual> state{.views = ToDevice(context, CameraStates(problem)),
                        .points = {context, std::ssize(problem.points)},
                        .priors = ToDevice(context, unknowns.priors)};
  const std::size_t point_bytes = problem.points.size() * sizeof(Vec3d);
  detail::CopyBytes(context, problem.points.data(), state.points.data(), point_bytes);

  ExplicitSchur<Residual> solver(context, visibility.view(), unknowns);
  BundleSummary summary = Minimize(context, objective, solver, state, limits);
  if (summary.final_cost < summary.initial_cost) {
    detail::CopyBytes(context, state.points.data(), problem.points.data(), point_bytes);
    StoreCameraStates(ToHost(context, state.views), unknowns, problem);
  }
  return summary;
}

}  // namespace

BundleSummary AdjustBundle(Context& context, BundleProblem& problem, const BundleOptions& options) {
  const Limits limits{.max_iterations = options.max_iterations,
                      .cost_tolerance = options.cost_tolerance,
                      .max_seconds = options.max_seconds};
  Validate(problem, options);
  if (problem.observations.empty()) return {};
  const int slots = SlotsNeeded(problem, options);
  if (slots <= kK2 + 1) return Adjust<kK2 + 1>(context, problem, options, limits);
  if (slots <= kCy + 1) return Adjust<kCy + 1>(context, problem, options, limits);
  return Adjust<kIntrinsicSlots>(context, problem, options, limits);
}

}  // namespace rayweld
