// The function that the solver minimises, and the steps that evaluate it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "bundle/loss.h"
#include "bundle/residual.h"
#include "bundle/unknowns.h"
#include "bundle/visibility.h"

namespace rayweld {

template <class Residual>
struct Objective {
  Residual residual;
  RobustLoss loss;
  VisibilityView visibility;
  Span<const typename Residual::Measurement> measurements;
  Span<const std::uint8_t> is_fixed_point;  ///< Empty if none is.
};

/// Where the objective is evaluated.
template <class Residual>
struct StateView {
  Span<typename Residual::View> views;
  Span<Vec3d> points;
  Span<UnknownPrior> priors;
};

/// An observation's residual and Jacobians, scaled for the robust loss.
template <class Residual>
struct alignas(8) Linearization {
  using Real = typename Residual::Real;
  Mat<Real, Residual::kSize, Residual::kViewSize> by_view;
  Mat<Real, Residual::kSize, 3> by_point;
  Vec<Real, Residual::kSize> value;
};

template <class Residual>
HOST_DEVICE Linearization<Residual> Linearize(const Objective<Residual>& objective,
                                              const StateView<Residual>& state, int observation) {
  using Real = typename Residual::Real;
  const auto& view = state.views[objective.visibility.view_of[observation]];
  const Vec3d point = state.points[objective.visibility.point_of[observation]];
  const auto measured = objective.measurements[observation];
  const auto value = Cast<Real>(objective.residual.Evaluate(view, point, measured));
  const auto jacobians = objective.residual.Differentiate(view, point, measured);
  const Real weight = objective.loss.RootWeight(SquaredNorm(value));
  return {.by_view = weight * jacobians.by_view,
          .by_point = weight * jacobians.by_point,
          .value = weight * value};
}

/// Splits a sum into parts, each for one team. The host adds up the parts.
struct SumParts {
  static constexpr int kMaxParts = 1024;
  int items;
  int least_part;

  constexpr int length() const { return std::max(least_part, DivideUp(items, int{kMaxParts})); }
  constexpr int count() const { return DivideUp(items, length()); }
  constexpr int begin(int part) const { return part * length(); }
  constexpr int end(int part) const {
    return begin(part) + std::min(length(), items - begin(part));
  }
};

/// The last part is the priors'.
template <class Residual>
struct SumCost {
  static constexpr int kTeamSize = 256;
  Objective<Residual> objective;
  StateView<Residual> state;
  Span<double> costs;

  static constexpr SumParts Parts(const VisibilityView& visibility) {
    return {.items = visibility.observations(), .least_part = kTeamSize};
  }
  int size() const { return static_cast<int>(costs.size()); }

  template <class Team>
  HOST_DEVICE void operator()(int part, const Team& team) const {
    const VisibilityView& visibility = objective.visibility;
    const SumParts parts = Parts(visibility);
    double sum = 0;
    if (part < parts.count()) {
      for (int i = parts.begin(part) + team.rank(); i < parts.end(part); i += Team::kSize) {
        sum += objective.loss(SquaredNorm(objective.residual.Evaluate(
            state.views[visibility.view_of[i]], state.points[visibility.point_of[i]],
            objective.measurements[i])));
      }
    } else {
      for (int i = team.rank(); i < state.priors.size(); i += Team::kSize) {
        sum += state.priors[i].weight * Square(state.priors[i].offset);
      }
    }
    sum = team.Sum(sum);
    if (team.rank() == 0) costs[part] = sum / 2;
  }
};

}  // namespace rayweld
