// The driver of bundle/iterative_steps.h.
#pragma once

#include "bundle/iterative_steps.h"
#include "sparse/cg_driver.h"

namespace rayweld {

template <class Residual>
class IterativeSolver {
  using Real = Residual::Real;

 public:
  IterativeSolver(Context& context, const VisibilityView& visibility, const Unknowns& unknowns,
                  const DeviceUnknowns& on_device)
      : unknowns_(on_device),
        cg_(context, unknowns.block_offsets, on_device.shares_by_unknown.view().parts()),
        triangles_(context, std::int64_t{visibility.chunk_count()} *
                                SumDiagonalBlocks<Residual>::Sum::kSize),
        shares_(context, std::int64_t{visibility.chunk_count()} * Residual::kViewSize),
        solution_(context, unknowns.count()) {}

  SumDiagonalBlocks<Residual> use() { return {triangles_}; }

  Span<const double> Solve(Context& context, const Linearization<Residual>& linear,
                           const ScaledSystem& system, const CgLimits& limits) {
    const SegmentsView by_unknown = unknowns_.shares_by_unknown.view();
    Run(context, GatherBlocks<Real>{.share_offsets = by_unknown.offsets,
                                    .share_of = unknowns_.shares,
                                    .triangles = triangles_,
                                    .view_size = Residual::kViewSize,
                                    .system = system,
                                    .blocks = cg_.preconditioner().view()});
    cg_.preconditioner().Invert(context);
    const CgView cg = cg_.view();
    cg_.Queue(context,
              UpdateCg<SpreadToViews<Residual>>{.cg = cg,
                                                .b = system.right_side,
                                                .x = solution_,
                                                .limits = limits,
                                                .publish = {.slot_offsets = unknowns_.slot_offsets,
                                                            .slots = unknowns_.slots,
                                                            .unknown_of_slot = unknowns_.of_slot,
                                                            .scales = system.scales,
                                                            .z = cg.z,
                                                            .view_steps = linear.view_steps}},
              SumSegments<PullPoints<Residual>>{.body = {linear},
                                                .segments = linear.objective.visibility.by_point},
              PushViews<Residual>{.linear = linear, .shares = shares_},
              SumSegments<GatherProduct<Real>>{.body = {.share_of = unknowns_.shares,
                                                        .shares = shares_,
                                                        .system = system,
                                                        .z = cg.z,
                                                        .w = cg.w},
                                               .segments = by_unknown,
                                               .totals = cg.z_dot_w});
    return solution_;
  }

  /// Of the last solution. Waits for it.
  int iterations(Context& context) { return cg_.state(context).iterations; }

 private:
  const DeviceUnknowns& unknowns_;
  CgDriver cg_;
  Buffer<Real> triangles_;
  Buffer<Real> shares_;
  Buffer<double> solution_;
};

}  // namespace rayweld
