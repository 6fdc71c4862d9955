// Views and points under one kind of residual, stepped by eliminating the points.
#pragma once

#include <numeric>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "bundle/solver/levenberg_marquardt.h"
#include "bundle/solver/linear/direct_solver.h"
#include "bundle/solver/linear/iterative_solver.h"
#include "bundle/solver/linear/stored_steps.h"
#include "bundle/solver/move_steps.h"
#include "bundle/solver/rescue_step.h"
#include "bundle/solver/solver_choice.h"

namespace rayweld {

/// The context, the visibility and the objective's arrays must outlive it.
template <class Residual>
class SchurProblem final : public LeastSquares {
  using Real = Residual::Real;

 public:
  SchurProblem(Context& context, const Visibility& visibility, Unknowns unknowns,
               SolverRequest solver)
      : context_(context),
        visibility_(visibility),
        unknowns_(std::move(unknowns)),
        on_device_(context, unknowns_, visibility),
        choice_(context, visibility, unknowns_, solver, sizeof(ReducedJacobians<Residual>)),
        current_(context, visibility.view(), unknowns_.count()),
        candidate_(context, visibility.view(), unknowns_.count()),
        // Stores skip the padding of these records, and wide loads take it along.
        rough_views_(
            Zeros<Staggered<typename Residual::RoughView>>(context, current_.views.size())),
        rough_points_(Zeros<RoughPoint<Real>>(context, current_.points.size())),
        factors_(context, current_.points.size()),
        dampings_(context, current_.points.size()),
        view_steps_(Zeros<Staggered<ViewStep>>(context, current_.views.size())),
        shares_(context, std::int64_t{visibility.view().chunk_count()} * Residual::kViewSize),
        system_(context, std::int64_t{3} * unknowns_.count()),
        cost_parts_(SumCost<Residual>::Parts(visibility.view())),
        view_parts_(MoveViews<Residual>::Parts(visibility.view().views)),
        parts_(context, cost_parts_ + view_parts_ + visibility.view().by_point.parts()) {}

  /// Set its views, points and priors before minimising.
  StateView<Residual> state() { return current_.view(); }

  /// `origin` is anywhere amid the scene.
  void SetObjective(const Objective<Residual>& objective, const Vec3d& origin) {
    objective_ = objective;
    origin_ = origin;
  }

  double StartingCost() override {
    is_rounded_ = false;
    return CostOf(current_);
  }

  Trial TryStep(double damping) override {
    if (!direct_) ChooseSolver();
    const Linearization<Residual> linear = Linearize();
    const ScaledSystem system = System();
    if (direct_) {
      Reduce(linear, damping, direct_->use());
      Move(linear, direct_->Solve(context_, system), direct_->positions());
    } else if (iterative_) {
      Reduce(linear, damping, iterative_->use());
      // A step need not be exact, as the next one corrects it. The usual end is an iteration that
      // gains under a tenth of the mean so far; the other limits guard against too early or no end.
      const CgLimits limits{
          .max_iterations = 500, .tolerance = 1e-6, .gain_tolerance = 0.1, .min_iterations = 5};
      Move(linear, iterative_->Solve(context_, linear, system, limits), {});
    }
    QueueCost(candidate_);
    const std::vector<double> parts = ToHost(context_, parts_);
    const int iterations = iterative_ ? iterative_->iterations(context_) : 0;
    choice_.NoteCgIterations(iterations);
    return {.cost = Total(std::span(parts).first(cost_parts_)),
            .predicted_gain = Total(std::span(parts).subspan(cost_parts_)),
            .cg_iterations = iterations};
  }

  std::optional<double> Rescue(double margin) override {
    if constexpr (Residual::kIsProjective) {
      Run(context_,
          SumSegments<RescuePoints<Residual>>{
              .body = {.objective = objective_,
                       .from = current_.view(),
                       .to = candidate_.view(),
                       .margin = static_cast<Real>(margin / visibility_.view().observations())},
              .segments = objective_.visibility.by_point});
      return CostOf(candidate_);
    }
    return std::nullopt;
  }

  void Accept() override {
    std::swap(current_, candidate_);
    is_rounded_ = false;
  }

 private:
  using ViewStep = Linearization<Residual>::ViewStep;

  struct State {
    State(Context& context, const VisibilityView& visibility, int unknowns)
        : views(Zeros<typename Residual::View>(context, visibility.views)),
          points(context, visibility.points()),
          priors(context, unknowns),
          misfits(context, visibility.observations()) {}
    StateView<Residual> view() { return {views, points, priors, misfits}; }

    Buffer<typename Residual::View> views;
    Buffer<Vec3d> points;
    Buffer<UnknownPrior> priors;
    Buffer<Misfit<Residual>> misfits;
  };

  static double Total(std::span<const double> parts) {
    return std::accumulate(parts.begin(), parts.end(), 0.0);
  }

  ScaledSystem System() {
    const std::int64_t count = unknowns_.count();
    return {.scales = system_.span().subspan(0, count),
            .right_side = system_.span().subspan(count, count),
            .shifts = system_.span().subspan(2 * count, count)};
  }

  void ChooseSolver() {
    if (const EliminationPlan* plan = choice_.Choose()) {
      iterative_.reset();
      direct_.emplace(context_, visibility_, on_device_, *plan);
    } else if (!iterative_) {
      iterative_.emplace(context_, visibility_, unknowns_, on_device_);
    }
  }

  void QueueCost(State& state) {
    Run(context_, SumCost<Residual>{.objective = objective_,
                                    .state = state.view(),
                                    .costs = parts_.span().subspan(0, cost_parts_)});
  }

  double CostOf(State& state) {
    QueueCost(state);
    return Total(ToHost(context_, parts_.span().subspan(0, cost_parts_)));
  }

  Linearization<Residual> Linearize() {
    const Linearization<Residual> linear{.objective = objective_,
                                         .misfits = current_.misfits,
                                         .views = rough_views_,
                                         .points = rough_points_,
                                         .factors = factors_,
                                         .view_steps = view_steps_};
    if (!std::exchange(is_rounded_, true)) {
      Run(context_,
          RoundState<Residual>{.state = current_.view(), .origin = origin_, .linear = linear});
    }
    return linear;
  }

  Span<ReducedJacobians<Residual>> Stored() {
    return iterative_ ? iterative_->stored() : Span<ReducedJacobians<Residual>>{};
  }

  template <class Use>
  void SumByView(const Linearization<Residual>& linear, const Use& use) {
    if constexpr (HasSimdLoops<Residual> && std::is_same_v<Use, SumDiagonalBlocks<Residual>>) {
      if (!Stored().empty()) {
        Run(context_.backend().cpu(),
            SumStoredViews<Residual>{linear, Stored(), shares_, use.triangles});
        return;
      }
    }
    Run(context_, SumViews<Residual, Use>{.linear = linear, .use = use, .shares = shares_});
  }

  template <class Use>
  void Reduce(const Linearization<Residual>& linear, double damping, const Use& use) {
    const EliminatePoints<Residual> eliminate{
        .linear = linear, .damping = damping, .dampings = dampings_, .positions = current_.points};
    if (Stored().empty()) {
      Run(context_, SumSegments<EliminatePoints<Residual>>{
                        .body = eliminate, .segments = objective_.visibility.by_point});
    } else {
      Run(context_.backend().cpu(), EliminateAndStore<Residual>{eliminate, Stored()});
    }
    SumByView(linear, use);
    Run(context_,
        SumSegments<ScaleUnknowns<Real>>{.body = {.share_of = on_device_.shares,
                                                  .shares = shares_,
                                                  .priors = current_.priors,
                                                  .damping = damping,
                                                  .system = System()},
                                         .segments = on_device_.shares_by_unknown.view()});
  }

  void Move(const Linearization<Residual>& linear, Span<const double> solution,
            Span<const int> positions) {
    const SegmentsView by_point = objective_.visibility.by_point;
    Run(context_, MoveViews<Residual>{.linear = linear,
                                      .unknown_of_slot = on_device_.of_slot,
                                      .scales = System().scales,
                                      .solution = solution,
                                      .positions = positions,
                                      .from = current_.view(),
                                      .to = candidate_.view(),
                                      .gains = parts_.span().subspan(cost_parts_, view_parts_)});
    const MovePoints<Residual> move{
        .linear = linear, .dampings = dampings_, .from = current_.points, .to = candidate_.points};
    const Span<double> gains = parts_.span().subspan(cost_parts_ + view_parts_, by_point.parts());
    if constexpr (HasSimdLoops<Residual>) {
      if (!Stored().empty()) {
        Run(context_.backend().cpu(),
            SumSegments<MoveStoredPoints<Residual>>{{move, Stored()}, by_point, gains});
        return;
      }
    }
    Run(context_, SumSegments<MovePoints<Residual>>{move, by_point, gains});
  }

  Context& context_;
  const Visibility& visibility_;
  Unknowns unknowns_;
  DeviceUnknowns on_device_;
  SolverChoice choice_;
  std::optional<DirectSolver<Residual>> direct_;
  std::optional<IterativeSolver<Residual>> iterative_;
  Objective<Residual> objective_{};
  Vec3d origin_{};

  State current_;
  State candidate_;
  bool is_rounded_ = false;
  Buffer<Staggered<typename Residual::RoughView>> rough_views_;
  Buffer<RoughPoint<Real>> rough_points_;
  Buffer<PointFactor> factors_;
  Buffer<Vec3<Real>> dampings_;
  Buffer<Staggered<ViewStep>> view_steps_;
  Buffer<Vec2<Real>> shares_;
  Buffer<double> system_;
  int cost_parts_;
  int view_parts_;
  Buffer<double> parts_;  ///< Of the cost, then of the views' gain, then of the points'.
};

}  // namespace rayweld
