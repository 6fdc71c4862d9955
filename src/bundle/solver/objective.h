// The function that the solver minimises, and the steps that evaluate it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "bundle/solver/loss.h"
#include "bundle/solver/point_priors.h"
#include "bundle/solver/residual.h"
#include "bundle/solver/structure/visibility.h"
#include "bundle/solver/unknowns.h"

namespace rayweld {

template <class Residual>
struct Objective {
  Residual residual;
  RobustLoss loss;
  VisibilityView visibility;
  Span<const typename Residual::Measurement> measurements;
  Span<const std::uint8_t> is_fixed_point;  ///< Empty if none is.
  Span<const ObservationWeight> weights;    ///< Empty if all count alike.
  PointPriors point_priors;

  HOST_DEVICE double LossOf(int observation, double squared) const {
    if (weights.empty()) return loss(squared);
    const ObservationWeight weight = weights[observation];
    return weight.share * loss(weight.precision * squared);
  }

  template <class T>
  HOST_DEVICE T RootWeightOf(int observation, T squared) const {
    if (weights.empty()) return loss.RootWeight(squared);
    const ObservationWeight weight = weights[observation];
    return std::sqrt(static_cast<T>(weight.share) * weight.precision) *
           loss.RootWeight(weight.precision * squared);
  }

  constexpr bool IsUnweighted() const { return loss.kind == Loss::kSquared && weights.empty(); }
};

/// An observation's residual times `weight`, the factor that the robust loss gives it and its
/// Jacobians.
template <class Residual>
struct Misfit {
  Vec<typename Residual::Real, Residual::kSize> value;
  Residual::Real weight;
};

/// Where the objective is evaluated.
template <class Residual>
struct StateView {
  Span<typename Residual::View> views;
  Span<Vec3d> points;
  Span<UnknownPrior> priors;
  Span<Misfit<Residual>> misfits;
};

/// Sets the misfits, and the cost in parts. The last part is the priors'.
template <class Residual>
struct SumCost {
  static constexpr int kTeamSize = 256;
  Objective<Residual> objective;
  StateView<Residual> state;
  Span<double> costs;

  static constexpr int Parts(const VisibilityView& visibility) {
    constexpr int kMaxParts = 8 * 132;  // Eight blocks for each multiprocessor of an H100.
    return std::min(DivideUp(visibility.observations(), int{kTeamSize}), int{kMaxParts}) + 1;
  }
  constexpr int size() const { return static_cast<int>(costs.size()); }

  template <class Team>
  [[gnu::flatten]] HOST_DEVICE void operator()(int part, const Team& team) const {
    const VisibilityView& visibility = objective.visibility;
    double sum = 0;
    if (part + 1 < size()) {
      const int length = DivideUp(visibility.observations(), size() - 1);
      const int end = std::min(visibility.observations(), (part + 1) * length);
      for (int i = part * length + team.rank(); i < end; i += Team::kSize) {
        const auto view = state.views[visibility.view_of[i]];
        const auto exact = objective.residual.Evaluate(view, state.points[visibility.point_of[i]],
                                                       objective.measurements[i]);
        sum += objective.LossOf(i, SquaredNorm(exact));
        const auto value = Cast<typename Residual::Real>(exact);
        const auto weight = objective.RootWeightOf(i, SquaredNorm(value));
        state.misfits[i] = {.value = weight * value, .weight = weight};
      }
    } else {
      for (int i = team.rank(); i < state.priors.size(); i += Team::kSize) {
        sum += state.priors[i].weight * Square(state.priors[i].offset);
      }
      for (int i = team.rank(); i < objective.point_priors.beliefs.size(); i += Team::kSize) {
        const PointBelief& belief = objective.point_priors.beliefs[i];
        const Vec3d position = state.points[belief.point];
        sum += Dot(position - belief.mean, belief.Gradient(position));
      }
    }
    sum = team.Sum(sum);
    if (team.rank() == 0) costs[part] = sum / 2;
  }
};

}  // namespace rayweld
