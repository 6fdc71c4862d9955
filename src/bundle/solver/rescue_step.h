// A step that suits nearly all of a problem often throws a few points close to a camera or behind
// it. Their errors alone would reject the step, and the damping would rise for everyone. So a point
// that got much worse, or is far worse than the rest, is fitted again to the moved cameras.
#pragma once

#include <algorithm>
#include <cmath>

#include "bundle/solver/objective.h"
#include "math/factor.h"
#include "math/lines.h"

namespace rayweld {

/// For SumSegments. It leaves the misfits of `to` out of date.
template <class Residual>
struct RescuePoints {
  using Real = Residual::Real;
  Objective<Residual> objective;
  StateView<Residual> from;
  StateView<Residual> to;
  Real margin;  ///< A rise of the squared errors by less than this is no harm.

  HOST_DEVICE Vec2<Real> Term(int observation) const {
    return {SquaredNorm(from.misfits[observation].value),
            SquaredNorm(to.misfits[observation].value)};
  }

  HOST_DEVICE void Finish(int point, const Vec2<Real>& squared) const {
    const bool is_fixed = !objective.is_fixed_point.empty() && objective.is_fixed_point[point] != 0;
    // Factors for squared errors, set by trial: twice what they were, or this many margins.
    constexpr Real kFarWorse = 100;
    if (is_fixed || (squared[1] <= 2 * squared[0] + margin && squared[1] <= kFarWorse * margin))
      return;
    if (objective.point_priors.Find(point) == nullptr) Rescue(point);
  }

 private:
  HOST_DEVICE Vec2d Error(int observation, const Vec3d& position) const {
    return objective.residual.Evaluate(to.views[objective.visibility.view_of[observation]],
                                       position, objective.measurements[observation]);
  }

  HOST_DEVICE double Cost(int begin, int end, const Vec3d& position) const {
    double sum = 0;
    for (int i = begin; i < end; ++i) sum += objective.LossOf(i, SquaredNorm(Error(i, position)));
    return sum / 2;
  }

  /// Gauss-Newton, damped by a share of the trace that only holds a depth which nothing else does.
  HOST_DEVICE Vec3d StepFrom(int begin, int end, const Vec3d& position) const {
    Mat3d normal{};
    Vec3d step{};
    for (int i = begin; i < end; ++i) {
      const auto view = Residual::Round(to.views[objective.visibility.view_of[i]], position);
      const Vec2d error = Error(i, position);
      const double weight = objective.RootWeightOf(i, SquaredNorm(error));
      const auto p =
          weight *
          Cast<double>(
              objective.residual.Differentiate(view, {}, objective.measurements[i]).by_point);
      normal += Transpose(p) * p;
      step -= Transpose(p) * (weight * error);
    }
    normal += Identity<double, 3>() * (1e-4 * Trace(normal));
    return SolvePositive(normal, step) ? step : Vec3d{};
  }

  /// The point nearest to the lines of sight, which owes nothing to where the point has strayed.
  HOST_DEVICE bool Intersect(int begin, int end, Vec3d& position) const {
    const Vec3d origin = to.views[objective.visibility.view_of[begin]].centre;
    LineCrossing crossing;
    for (int i = begin; i < end; ++i) {
      const auto& view = to.views[objective.visibility.view_of[i]];
      crossing.Add(view.centre - origin, Residual::Ray(view, objective.measurements[i]));
    }
    Vec3d offset{};
    if (!crossing.Solve(offset)) return false;
    position = origin + offset;
    return true;
  }

  HOST_DEVICE void Rescue(int point) const {
    constexpr int kSteps = 3;  // The next step of the whole problem finishes the work.
    const int begin = objective.visibility.by_point.offsets[point];
    const int end = objective.visibility.by_point.offsets[point + 1];
    Vec3d best = to.points[point];
    double cost = Cost(begin, end, best);
    const auto improves = [&](const Vec3d& position) {
      const double tried = Cost(begin, end, position);
      if (!(tried < cost) && std::isfinite(cost)) return false;
      best = position;
      cost = tried;
      return true;
    };

    // Start where the camera that suffers most saw it before, or farther along that ray.
    int worst = begin;
    for (int i = begin; i < end; ++i) {
      if (SquaredNorm(to.misfits[i].value) > SquaredNorm(to.misfits[worst].value)) worst = i;
    }
    const std::uint32_t view = objective.visibility.view_of[worst];
    const Vec3d offset = from.points[point] - from.views[view].centre;
    for (int factor = 1; factor <= 2; ++factor) improves(to.views[view].centre + offset * factor);
    if (Vec3d crossing{}; Intersect(begin, end, crossing)) improves(crossing);
    for (int i = 0; i < kSteps; ++i) {
      if (!improves(best + StepFrom(begin, end, best))) break;
    }
    to.points[point] = best;
  }
};

}  // namespace rayweld
