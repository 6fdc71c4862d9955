// The driver of bundle/schur_steps.h.
#pragma once

#include "bundle/schur_steps.h"
#include "runtime/memory.h"
#include "runtime/run.h"
#include "sparse/tile_cholesky.h"

namespace rayweld {

/// The tiles of the Schur complement that the pairs of views touch.
TileStructure SchurStructure(const ViewPairs& pairs, const Unknowns& unknowns);

template <class Residual>
class ExplicitSchur {
 public:
  ExplicitSchur(Context& context, const VisibilityView& visibility, const Unknowns& unknowns)
      : unknowns_(context, unknowns),
        pairs_(context, visibility),
        cholesky_(context, SchurStructure(pairs_, unknowns)),
        linearized_(context, visibility.observations()),
        reduced_(context, visibility.observations()),
        inverse_factors_(context, visibility.points()),
        slot_sums_(context, unknowns_.of_slot.size()),
        scaled_(context, unknowns.count()),
        sums_(Zeros<FixedPoint>(context, cholesky_.values().size())),
        view_steps_(context, visibility.views()) {}

  static int GainParts(const VisibilityView& visibility) {
    return MovePoints<Residual>::Parts(visibility).count() + 1;
  }

  /// Call whenever the state has moved.
  void Linearize(Context& context, const Objective<Residual>& objective,
                 const StateView<Residual>& state) {
    Run(context, LinearizeObservations<Residual>{
                     .objective = objective, .state = state, .linearized = linearized_});
  }

  /// Sets `to` to the state after one step, and `gains` to parts of the predicted fall in cost.
  void Step(Context& context, const Objective<Residual>& objective, double damping,
            const StateView<Residual>& from, const StateView<Residual>& to, Span<double> gains) {
    Run(context, EliminatePoints<Residual>{.objective = objective,
                                           .linearized = linearized_,
                                           .damping = damping,
                                           .inverse_factors = inverse_factors_,
                                           .reduced = reduced_});
    Run(context, SumViews<Residual>{.visibility = objective.visibility,
                                    .linearized = linearized_,
                                    .reduced = reduced_,
                                    .slot_sums = slot_sums_});
    Run(context, GatherUnknowns{.slot_offsets = unknowns_.slot_offsets,
                                .slots = unknowns_.slots,
                                .slot_sums = slot_sums_,
                                .priors = from.priors,
                                .scaled = scaled_});
    Run(context, SumTerms<Residual>{.chunks = pairs_.chunks,
                                    .terms = pairs_.terms,
                                    .linearized = linearized_,
                                    .reduced = reduced_,
                                    .unknown_of_slot = unknowns_.of_slot,
                                    .scaled = scaled_,
                                    .pattern = cholesky_.pattern(),
                                    .sums = sums_});
    Run(context, FinishSystem{.pattern = cholesky_.pattern(),
                              .scaled = scaled_,
                              .damping = damping,
                              .sums = sums_,
                              .values = cholesky_.values()});
    Run(context, MoveViews<Residual>{.unknown_of_slot = unknowns_.of_slot,
                                     .scaled = scaled_,
                                     .solution = cholesky_.Solve(context),
                                     .from = from,
                                     .to = to,
                                     .view_steps = view_steps_,
                                     .gain = gains.subspan(0, 1)});
    Run(context, MovePoints<Residual>{.visibility = objective.visibility,
                                      .linearized = linearized_,
                                      .inverse_factors = inverse_factors_,
                                      .view_steps = view_steps_,
                                      .from = from.points,
                                      .to = to.points,
                                      .gains = gains.subspan(1, gains.size() - 1)});
  }

 private:
  DeviceUnknowns unknowns_;
  ViewPairs pairs_;
  TileCholesky cholesky_;
  Buffer<Linearization<Residual>> linearized_;
  Buffer<ReducedObservation<Residual>> reduced_;
  Buffer<Mat3d> inverse_factors_;
  Buffer<SlotSums> slot_sums_;
  Buffer<ScaledUnknown> scaled_;
  Buffer<FixedPoint> sums_;
  Buffer<Vec<double, Residual::kViewSize>> view_steps_;
};

}  // namespace rayweld
