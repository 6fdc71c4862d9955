// Bundle adjustment, from host memory until the solver's log first shows a cost within the bound.
#include <algorithm>

#include "bal_inputs.h"

namespace rayweld::bench {
namespace {

/// From the written parameters, not from the solver's log.
double SquaredCost(const BalProblem& problem) {
  double cost = 0;
  for (const auto& [view, point, pixel] : problem.observations) {
    std::array<double, 2> residual{};
    BalResidual(Parameters(problem.cameras[view]).data(), problem.points[point].data(), pixel,
                residual.data());
    cost += (residual[0] * residual[0] + residual[1] * residual[1]) / 2;
  }
  return cost;
}

void TimeAdjustment(Run& run, const BalProblem& start, std::optional<double> bound,
                    const BundleOptions& options) {
  BalProblem problem = start;
  AdjustBundle(run.context(), problem, {.max_iterations = 1});
  std::vector<double> times;
  for (double spent = 0; times.size() < 7 && spent < 1.5;) {
    problem.cameras = start.cameras;
    problem.points = start.points;
    const BundleSummary summary = AdjustBundle(run.context(), problem, options);
    const auto& log = summary.iterations;
    if (log.empty()) throw Skip("the cost is zero or not finite");
    const auto reached = std::find_if(log.begin(), log.end() - 1, [&](const BundleIteration& step) {
      return bound && step.cost <= *bound;
    });
    times.push_back(reached->seconds);
    spent += log.back().seconds;
    run.counters = {{"cost", summary.final_cost},
                    {"steps", static_cast<double>(reached - log.begin() + 1)},
                    {"whole_ms", 1e3 * log.back().seconds}};
  }
  std::ranges::sort(times);
  run.seconds = times[(times.size() - 1) / 2];
  if (options.loss == Loss::kSquared) run.counters["cost"] = SquaredCost(problem);
  run.counters["device_bytes_per_observation"] =
      static_cast<double>(run.context().peak_buffer_bytes()) /
      static_cast<double>(start.observations.size());
}

const Cases kCases([] {
  for (const BalInput& input : BalInputs()) {
    for (const Device device : {Device::kCuda, Device::kCpu}) {
      const std::string family = device == Device::kCuda ? "gpu/" : "cpu/";
      AddCase(family + "bundle/" + input.name, device, [=](Run& run) {
        TimeAdjustment(run, ReadBal(run.context(), input.path()), input.cost_bound, {});
      });
      if (input.name != "ladybug-49" && input.name != "trafalgar-21") continue;
      for (const auto& [name, loss] :
           {std::pair{"huber/", Loss::kHuber}, {"cauchy/", Loss::kCauchy}}) {
        AddCase(family + "bundle_" + name + input.name, device, [input, kind = loss](Run& run) {
          TimeAdjustment(run, WithOutliers(ReadBal(run.context(), input.path())), std::nullopt,
                         {.loss = kind});
        });
      }
    }
    AddCase("cpu/read_bal/" + input.name, Device::kCpu, [=](Run& run) {
      run.TimeOnHost([&](int) { ReadBal(run.context(), input.path()); }, 1);
      run.counters["mb_per_s"] =
          static_cast<double>(std::filesystem::file_size(input.path())) / 1e6 / run.seconds;
    });
  }
});

}  // namespace
}  // namespace rayweld::bench
