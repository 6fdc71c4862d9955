// The outer loop: Levenberg-Marquardt with Nielsen's rule for the damping.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "bundle/objective.h"
#include "runtime/run.h"

namespace rayweld {

template <class Residual>
struct State {
  Buffer<typename Residual::View> views;
  Buffer<Vec3d> points;
  Buffer<UnknownPrior> priors;

  StateView<Residual> view() { return {.views = views, .points = points, .priors = priors}; }
};

struct Limits {
  int max_iterations;
  double cost_tolerance;
  std::optional<double> max_seconds;
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();

  double Elapsed() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
};

class Damping {
 public:
  double value() const { return value_; }
  bool exhausted() const { return value_ > 1e12; }

  /// `quality` is the true fall in cost over the predicted one.
  void Accept(double quality) {
    const double factor = std::max(kFastestFall, 1 - std::pow(2 * quality - 1, 3));
    value_ = std::max(kLeast, value_ * factor);
    growth_ = 4;
  }
  void Reject() {
    value_ *= growth_;
    growth_ *= 2;
  }

 private:
  static constexpr double kFastestFall = 0.1;
  /// Below this, rounding in single-precision Jacobians can make the system indefinite.
  static constexpr double kLeast = 1e-7;

  double value_ = 1e-4;
  double growth_ = 4;
};

/// Leaves the best state found in `state`. Waits for the device once in each iteration.
template <class Residual, class Solver>
BundleSummary Minimize(Context& context, const Objective<Residual>& objective, Solver& solver,
                       State<Residual>& state, const Limits& limits) {
  const int cost_parts = SumCost<Residual>::Parts(objective.visibility).count() + 1;
  Buffer<double> parts(context, cost_parts + Solver::GainParts(objective.visibility));
  const Span<double> costs = parts.span().subspan(0, cost_parts);
  const Span<double> gains = parts.span().subspan(cost_parts, parts.size() - cost_parts);
  const auto total = [](std::span<const double> values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
  };

  Run(context, SumCost<Residual>{.objective = objective, .state = state.view(), .costs = costs});
  double cost = total(ToHost(context, costs));
  BundleSummary summary{.initial_cost = cost, .final_cost = cost};
  if (!std::isfinite(cost)) {
    summary.termination = Termination::kNonFiniteCost;
    return summary;
  }

  State<Residual> candidate{.views = {context, state.views.size()},
                            .points = {context, state.points.size()},
                            .priors = {context, state.priors.size()}};
  Damping damping;
  bool moved = true;
  for (bool converged = cost == 0; !converged;) {
    if (std::ssize(summary.iterations) >= limits.max_iterations) {
      summary.termination = Termination::kIterationLimit;
      break;
    }
    if (limits.max_seconds && limits.Elapsed() >= *limits.max_seconds) {
      summary.termination = Termination::kTimeLimit;
      break;
    }
    context.backend().Report({.stage = "adjust",
                              .done = std::ssize(summary.iterations),
                              .total = limits.max_iterations});

    if (moved) solver.Linearize(context, objective, state.view());
    solver.Step(context, objective, damping.value(), state.view(), candidate.view(), gains);
    Run(context,
        SumCost<Residual>{.objective = objective, .state = candidate.view(), .costs = costs});
    const std::vector<double> host = ToHost(context, parts);
    const double new_cost = total(std::span(host).first(cost_parts));
    const double predicted = total(std::span(host).subspan(cost_parts));

    const double negligible = limits.cost_tolerance * cost;
    converged = std::abs(cost - new_cost) <= negligible && std::abs(predicted) <= negligible;
    moved = new_cost < cost;
    if (moved) {
      damping.Accept(predicted > 0 ? (cost - new_cost) / predicted : 0);
      std::swap(state, candidate);
      cost = new_cost;
    } else {
      damping.Reject();
    }
    converged = converged || damping.exhausted();
    summary.iterations.push_back({.cost = cost, .seconds = limits.Elapsed()});
  }
  summary.final_cost = cost;
  return summary;
}

}  // namespace rayweld
