#include <array>

#include "arrays.h"
#include "models.h"
#include "rayweld/bundle.h"
#include "rayweld/cg.h"

namespace rayweld::python {
namespace {

BundleOptions ToBundleOptions(const nb::dict& given) {
  BundleOptions options;
  std::vector<std::tuple<int, int>> fixed_intrinsics;
  std::vector<std::tuple<int, int, double, double>> priors;
  using Triple = std::array<double, 3>;
  std::vector<std::tuple<int, Triple, Triple>> position_priors;
  std::vector<std::tuple<int, Triple, Triple>> point_priors;
  std::vector<std::tuple<int, std::array<Triple, 2>, double, double>> velocity_priors;
  Keywords keywords(given);
  keywords.Choose("loss", options.loss, {"squared", "huber", "cauchy"});
  keywords.Read("loss_scale_px", options.loss_scale_px);
  keywords.Read("refine_focal_length", options.refine_focal_length);
  keywords.Read("refine_principal_point", options.refine_principal_point);
  keywords.Read("refine_distortion", options.refine_distortion);
  keywords.Read("share_intrinsics", options.share_intrinsics);
  keywords.Read("fixed_views", options.fixed_views);
  keywords.Read("fixed_points", options.fixed_points);
  keywords.Read("fixed_intrinsics", fixed_intrinsics);
  keywords.Read("priors", priors);
  keywords.Read("max_iterations", options.max_iterations);
  keywords.Read("cost_tolerance", options.cost_tolerance);
  keywords.Read("max_seconds", options.max_seconds);
  keywords.Choose("linear_solver", options.linear_solver, {"auto", "cholesky", "cg"});
  keywords.Choose("precision", options.precision, {"mixed", "double"});
  keywords.Read("position_priors", position_priors);
  keywords.Read("point_priors", point_priors);
  keywords.Read("refined_rig_cameras", options.refined_rig_cameras);
  keywords.Read("refine_velocities", options.refine_velocities);
  keywords.Read("velocity_priors", velocity_priors);
  keywords.RefuseOthers();
  for (const auto& [view, mean, deviation] : position_priors)
    options.position_priors.push_back({view, mean, deviation});
  for (const auto& [point, mean, deviation] : point_priors)
    options.point_priors.push_back({point, mean, deviation});
  for (const auto& [view, mean, angular, linear] : velocity_priors) {
    options.velocity_priors.push_back({view, {mean[0], mean[1]}, angular, linear});
  }
  for (const auto& [camera, parameter] : fixed_intrinsics) {
    options.fixed_intrinsics.push_back({camera, parameter});
  }
  for (const auto& [camera, parameter, mean, deviation] : priors) {
    options.priors.push_back({camera, parameter, mean, deviation});
  }
  return options;
}

template <auto kConvert>
nb::tuple Adjust(Session& session, nb::handle start, const nb::dict& given) {
  constexpr std::array kTerminations{"converged", "iteration_limit", "time_limit",
                                     "non_finite_cost"};
  const BundleOptions options = ToBundleOptions(given);
  auto problem = kConvert(start);
  const BundleSummary summary =
      WithoutGil([&] { return AdjustBundle(session.context(), problem, options); });
  std::vector<double> costs;
  std::vector<double> seconds;
  for (const BundleIteration& iteration : summary.iterations) {
    costs.push_back(iteration.cost);
    seconds.push_back(iteration.seconds);
  }
  return nb::make_tuple(FieldsOf(problem), summary.initial_cost, summary.final_cost,
                        kTerminations.at(static_cast<int>(summary.termination)),
                        ToNumpy<double>(std::move(costs)), ToNumpy<double>(std::move(seconds)),
                        summary.non_finite_observation);
}

nb::tuple Solve(Session& session, const PackedArray<int>& row_offsets,
                const PackedArray<int>& columns, const PackedArray<double>& values, int block_size,
                const PackedArray<double>& b, const std::optional<PackedArray<double>>& guess,
                const nb::dict& given) {
  constexpr std::array kTerminations{"converged", "iteration_limit", "breakdown"};
  CgOptions options{.start = guess ? CgStart::kGiven : CgStart::kZero};
  PreconditionerOptions preconditioner;
  Keywords keywords(given);
  keywords.Read("tolerance", options.tolerance);
  keywords.Read("max_iterations", options.max_iterations);
  keywords.Choose("preconditioner", preconditioner.kind, {"jacobi", "block_jacobi"});
  keywords.Read("block_sizes", preconditioner.block_sizes);
  for (const InputArray& part :
       {InputArray(row_offsets), InputArray(columns), InputArray(values)}) {
    Require(LocationOf(session, part) == Location::kHost, "matrix is on a GPU; pass a SciPy one");
  }
  const SparseMatrixView matrix{.row_offsets = RecordsOf<int>(row_offsets),
                                .columns = RecordsOf<int>(columns),
                                .values = RecordsOf<double>(values),
                                .block_size = block_size};
  const Location location = LocationOf(session, InputArray(b));
  if (guess) LocationOf(session, InputArray(*guess));

  const auto [summary, x] = WithoutGil([&] {
    Context& context = session.context();
    const DeviceRecords right_side(context, RecordsOf<double>(b), location);
    Buffer<double> unknowns = guess ? ToDevice(context, RecordsOf<double>(*guess))
                                    : ToDevice(context, std::vector<double>(b.size()));
    const CgSummary solved =
        CgSolver(context, matrix, preconditioner).Solve(right_side.span(), unknowns, options);
    return std::pair(solved, Deliver<double>(session, std::move(unknowns), b.size()));
  });
  return nb::make_tuple(x.ToDlpack(session),
                        kTerminations.at(static_cast<int>(summary.termination)), summary.iterations,
                        summary.relative_residual);
}

}  // namespace

void BindSolvers(nb::module_& module) {
  const nb::arg next;
  module.def("adjust_model", Adjust<ToModel>);
  module.def("adjust_bal", Adjust<ToBal>);
  module.def("solve_cg", Solve, next, next, next, next, next, next, nb::arg().none(), next);
}

}  // namespace rayweld::python
