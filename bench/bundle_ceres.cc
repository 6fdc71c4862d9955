// Ceres on the problems of bundle.cc, with the same threads and its fastest linear solver.
#include <ceres/autodiff_cost_function.h>
#include <ceres/loss_function.h>
#include <ceres/problem.h>
#include <ceres/solver.h>

#include <algorithm>
#include <chrono>
#include <memory>

#include "bal_inputs.h"

namespace rayweld::bench {
namespace {

struct Residual {
  std::array<double, 2> pixel;

  template <class T>
  bool operator()(const T* camera, const T* point, T* residual) const {
    BalResidual(camera, point, pixel, residual);
    return true;
  }
};

struct Outcome {
  double seconds;
  double cost;
};

Outcome Solve(BalProblem problem, std::optional<double> bound, ceres::LossFunction* loss,
              ceres::LinearSolverType solver, int threads) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::array<double, 9>> cameras;
  std::ranges::transform(problem.cameras, std::back_inserter(cameras), Parameters);
  ceres::Problem::Options borrowed;
  borrowed.loss_function_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
  ceres::Problem peer(borrowed);
  ceres::Solver::Options options;
  options.linear_solver_ordering = std::make_shared<ceres::ParameterBlockOrdering>();
  for (const auto& [view, point, pixel] : problem.observations) {
    using Cost = ceres::AutoDiffCostFunction<Residual, 2, 9, 3>;
    peer.AddResidualBlock(
        std::make_unique<Cost>(std::make_unique<Residual>(pixel).release()).release(), loss,
        cameras[view].data(), problem.points[point].data());
    options.linear_solver_ordering->AddElementToGroup(problem.points[point].data(), 0);
    options.linear_solver_ordering->AddElementToGroup(cameras[view].data(), 1);
  }
  options.linear_solver_type = solver;
  options.preconditioner_type = ceres::SCHUR_JACOBI;
  options.num_threads = threads;
  options.max_num_iterations = 100;
  options.max_solver_time_in_seconds = 60;
  options.logging_type = ceres::SILENT;
  const std::chrono::duration<double> building = std::chrono::steady_clock::now() - start;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &peer, &summary);
  const auto& log = summary.iterations;
  const auto reached = std::find_if(log.begin(), log.end() - 1, [&](const auto& step) {
    return bound && step.step_is_successful && step.cost <= *bound;
  });
  return {.seconds = building.count() + reached->cumulative_time_in_seconds,
          .cost = summary.final_cost};
}

void TimeCeres(Run& run, const BalProblem& problem, std::optional<double> bound,
               ceres::LossFunction* loss) {
  if (problem.observations.size() > 2'000'000) throw Skip("Ceres would take minutes");
  std::vector solvers{ceres::SPARSE_SCHUR};
  if (problem.cameras.size() <= 500) solvers.push_back(ceres::DENSE_SCHUR);
  if (bound) solvers.push_back(ceres::ITERATIVE_SCHUR);
  std::vector<Outcome> outcomes;
  outcomes.reserve(solvers.size());
  for (const ceres::LinearSolverType solver : solvers) {
    outcomes.push_back(Solve(problem, bound, loss, solver, run.context().threads()));
  }
  const Outcome best = std::ranges::min(outcomes, {}, [&](const Outcome& outcome) {
    return std::pair(bound && outcome.cost > *bound, outcome.seconds);
  });
  run.seconds = best.seconds;
  run.counters["cost"] = best.cost;
}

const Cases kCases([] {
  for (const BalInput& input : BalInputs()) {
    AddCase("peer/ceres/bundle/" + input.name, Device::kCpu, [=](Run& run) {
      TimeCeres(run, ReadBal(run.context(), input.path()), input.cost_bound, nullptr);
    });
    if (input.name != "ladybug-49" && input.name != "trafalgar-21") continue;
    const auto add_robust = [&](const char* name,
                                const std::shared_ptr<ceres::LossFunction>& loss) {
      AddCase(name + input.name, Device::kCpu, [=](Run& run) {
        TimeCeres(run, WithOutliers(ReadBal(run.context(), input.path())), std::nullopt,
                  loss.get());
      });
    };
    add_robust("peer/ceres/bundle_huber/", std::make_shared<ceres::HuberLoss>(1));
    add_robust("peer/ceres/bundle_cauchy/", std::make_shared<ceres::CauchyLoss>(1));
  }
});

}  // namespace
}  // namespace rayweld::bench
