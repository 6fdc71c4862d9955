// From the solution of the views' system to the next state, and to the fall in cost that the linear
// model predicts.
#pragma once

#include <algorithm>
#include <cmath>

#include "bundle/solver/linearization.h"

namespace rayweld {

/// A team moves a run of views, and an equal share of the priors.
template <class Residual>
struct MoveViews {
  static constexpr int kTeamSize = 32;
  static constexpr int kViewSize = Residual::kViewSize;
  Linearization<Residual> linear;
  Span<const int> unknown_of_slot;
  Span<const double> scales;
  Span<const double> solution;
  Span<const int> positions;  ///< Of each unknown in the solution; empty if it is in their order.
  StateView<Residual> from;
  StateView<Residual> to;
  Span<double> gains;

  static constexpr int Parts(int views) { return DivideUp(views, int{kTeamSize}); }
  constexpr int size() const { return static_cast<int>(gains.size()); }

  HOST_DEVICE double StepOf(int unknown) const {
    return scales[unknown] * solution[positions.empty() ? unknown : positions[unknown]];
  }

  template <class Team>
  HOST_DEVICE void operator()(int part, const Team& team) const {
    const int first = part * Team::kSize + team.rank();
    const int stride = size() * Team::kSize;
    for (int view = first; view < from.views.size(); view += stride) {
      Vec<double, kViewSize> step{};
      bool has_prior = false;  // Its offset is linear in the step, so it needs the step as it is.
      UNROLL for (int k = 0; k < kViewSize; ++k) {
        const int unknown = unknown_of_slot[view * kViewSize + k];
        if (unknown == kFixedSlot) continue;
        step[k] = StepOf(unknown);
        has_prior = has_prior || from.priors[unknown].weight > 0;
      }
      if constexpr (Residual::kIsProjective) {
        if (!has_prior) step = Residual::Shortened(from.views[view], step);
      }
      linear.view_steps[view].value() = Cast<typename Residual::Real>(step);
      if constexpr (Residual::kIsProjective) {
        if (!has_prior) step = Residual::Bent(from.views[view], step);
      }
      to.views[view] = Residual::Moved(from.views[view], step);
    }
    double gain = 0;
    for (int i = first; i < from.priors.size(); i += stride) {
      const UnknownPrior prior = from.priors[i];
      const double offset = prior.weight > 0 ? prior.offset + StepOf(i) : 0;
      to.priors[i] = {.weight = prior.weight, .offset = offset, .caution = prior.caution / 10};
      gain += prior.weight * (Square(prior.offset) - Square(offset)) / 2;
    }
    gain = team.Sum(gain);
    if (team.rank() == 0) gains[part] = gain;
  }
};

/// With u_a = C_a x, the views' step gains -Σ (r_a + u_a / 2) · u_a. The point's step s, against
/// the gradient g that this leaves, gains a further (sᵀ (damping) s - g · s) / 2.
///
/// Pixels are nearly linear in a point's inverse distance, and far from linear in its distance. So
/// where s would add a part t to the distance, the point moves by s / (1 - t), as seen from its
/// cameras. That is the same to first order, but cannot carry the point through a camera.
template <class Residual>
struct MovePoints {
  using Real = Residual::Real;
  /// g and the gain. Then, weighted towards near cameras: 1, their shift, and the slope of t.
  using Sum = Vec<Real, Residual::kIsProjective ? 11 : 4>;
  Linearization<Residual> linear;
  Span<const Vec3<Real>> dampings;
  Span<const Vec3d> from;
  Span<Vec3d> to;

  HOST_DEVICE Sum Term(int observation) const {
    const Misfit<Residual> misfit = linear.misfits[observation];
    const auto& view = linear.ViewOf(observation);
    const auto point = linear.PointOf(observation);
    const auto& step = linear.StepOf(observation);
    const auto jacobians = linear.Differentiate(view, point, observation);
    const auto u = misfit.weight * (jacobians.by_view * step);
    const Vec3<Real> g = Transpose(jacobians.by_point) * (misfit.weight * (misfit.value + u));
    return TermOf(view, point, step, g, -Dot(misfit.value + u / Real{2}, u));
  }

  HOST_DEVICE static Sum TermOf(const Residual::RoughView& view, const Vec3<Real>& point,
                                const Linearization<Residual>::ViewStep& step, const Vec3<Real>& g,
                                Real gain) {
    Sum sum{g[0], g[1], g[2], gain};
    if constexpr (Residual::kIsProjective) {
      const Vec3<Real> offset = point - view.centre;
      const Real nearness = 1 / SquaredNorm(offset);
      sum[4] = nearness;
      UNROLL for (int i = 0; i < 3; ++i) {
        sum[5 + i] = nearness * step[3 + i];
        sum[8 + i] = nearness * (nearness * offset[i]);
      }
    }
    return sum;
  }

  HOST_DEVICE double Finish(int point, const Sum& sum) const {
    Vec3d gradient{sum[0], sum[1], sum[2]};
    const PointBelief* belief = linear.objective.point_priors.Find(point);
    if (belief != nullptr) gradient += belief->Gradient(from[point]);
    Vec3d step = -linear.factors[point].Solve(gradient);
    if (SquaredNorm(step) == 0) {  // A fixed point keeps even the sign of a zero.
      to[point] = from[point];
      return sum[3];
    }
    double twice_gain = -Dot(gradient, step);
    UNROLL for (int i = 0; i < 3; ++i) twice_gain += dampings[point][i] * Square(step[i]);
    if constexpr (Residual::kIsProjective) {
      const Vec3d relative = step - Vec3d{{sum[5], sum[6], sum[7]}} / sum[4];
      // At 1 the point would be at infinity. This allows ten times s.
      constexpr double kMaxPart = 0.9;
      const double t =
          std::min(double{kMaxPart}, Dot(Vec3d{{sum[8], sum[9], sum[10]}}, relative) / sum[4]);
      if (std::isfinite(t) && belief == nullptr) step += relative * (t / (1 - t));
    }
    to[point] = from[point] + step;
    return sum[3] + twice_gain / 2;
  }
};

}  // namespace rayweld
