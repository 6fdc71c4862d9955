#include "bundle/positioning.h"

#include <array>

#include "bundle/explicit_schur.h"
#include "bundle/levenberg_marquardt.h"
#include "bundle/ray_residual.h"

namespace rayweld {
namespace {

struct Phase {
  RayDistance distance;
  RobustLoss loss;
  int max_iterations;
};

// The convex phase finds the layout; Huber's loss at a small scale makes it a sum of distances.
// The others remove its bias towards a small scene, and let go of wrong rays. Scales are in
// radians.
constexpr std::array<Phase, 3> kPhases{{
    {.distance = RayDistance::kToHalfLine, .loss = {Loss::kHuber, 0.01}, .max_iterations = 25},
    {.distance = RayDistance::kChord, .loss = {Loss::kCauchy, 0.03}, .max_iterations = 25},
    {.distance = RayDistance::kChord, .loss = {Loss::kCauchy, 0.005}, .max_iterations = 15},
}};

}  // namespace

Positions FindPositions(Context& context, const Rays& rays) {
  Unknowns unknowns{.view_size = RayResidual::kViewSize};
  for (int slot = 0; slot < rays.views * unknowns.view_size; ++slot) {
    unknowns.of_slot.push_back(unknowns.Add());
  }
  const Visibility visibility(context, rays.views, rays.points, rays.view_of, rays.point_of);
  const Buffer<Vec3d> directions = ToDevice(context, rays.directions);
  ExplicitSchur<RayResidual> solver(context, visibility.view(), unknowns);
  State<RayResidual> state{.views = Zeros<Vec3d>(context, rays.views),
                           .points = Zeros<Vec3d>(context, rays.points),
                           .priors = ToDevice(context, unknowns.priors)};
  for (const Phase& phase : kPhases) {
    const Objective<RayResidual> objective{.residual = {phase.distance},
                                           .loss = phase.loss,
                                           .visibility = visibility.view(),
                                           .measurements = directions};
    Minimize(context, objective, solver, state,
             {.max_iterations = phase.max_iterations, .cost_tolerance = 1e-3});
  }
  return {.centres = ToHost(context, state.views), .points = ToHost(context, state.points)};
}

}  // namespace rayweld
