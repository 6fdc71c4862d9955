#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "commands/commands.h"
#include "draw/cost_plot.h"
#include "flags/adjust_flags.h"
#include "program/interrupt.h"
#include "rayweld/bal.h"
#include "rayweld/error.h"
#include "rayweld/files.h"
#include "rayweld/model_io.h"
#include "rayweld/output_folder.h"
#include "rayweld/rig.h"
#include "shell/overwrite.h"

namespace rayweld::cli {
namespace {

namespace fs = std::filesystem;

const char* NameOf(BundleTermination termination) {
  switch (termination) {
    case BundleTermination::kConverged:
      return "converged";
    case BundleTermination::kIterationLimit:
      return "iteration_limit";
    case BundleTermination::kTimeLimit:
      return "time_limit";
    case BundleTermination::kNonFiniteCost:
      break;
  }
  return "non_finite_cost";
}

/// The first view of a camera keeps it; the others get copies with new ids.
void SplitCameras(Model& model) {
  std::vector<bool> is_taken(model.cameras.size());
  std::uint32_t last_id = 0;
  for (const Camera& camera : model.cameras) last_id = std::max(last_id, camera.id);
  for (View& view : model.views) {
    if (!is_taken[view.camera]) {
      is_taken[view.camera] = true;
      continue;
    }
    model.cameras.push_back(model.cameras[view.camera]);
    model.cameras.back().id = ++last_id;
    view.camera = static_cast<int>(model.cameras.size()) - 1;
  }
}

class Adjust : public Command {
 public:
  Usage Declare() override {
    return {.name = "adjust",
            .summary = "Bundle-adjust a BAL file or a COLMAP model",
            .arguments = flags_.WithOptions(
                {{"PROBLEM", &input_, "A BAL file (plain, .gz or .bz2) or a model's folder"},
                 {"-o,--output", &output_, "The file or folder to write", {}, true},
                 {"--plot", &plot_, "Also draw cost against time, as an .svg file"}})};
  }

  Status Run(Session& session, Json& result) override {
    CheckOutputs();
    const BundleSummary summary =
        fs::is_directory(input_) ? AdjustModel(session, result) : AdjustBal(session, result);
    result["initial_cost"] = summary.initial_cost;
    result["final_cost"] = summary.final_cost;
    result["termination"] = NameOf(summary.termination);
    const double seconds = summary.iterations.empty() ? 0 : summary.iterations.back().seconds;
    result["seconds"] = seconds;
    result["iterations"] = Json::array();
    for (const BundleIteration& step : summary.iterations) {
      result["iterations"].push_back(
          {{"cost", step.cost}, {"seconds", step.seconds}, {"cg_iterations", step.cg_iterations}});
      session.console().Detail(fmt::format("{:10.3f} ms  cost {:<16.10g}{:4} CG iterations",
                                           1000 * step.seconds, step.cost, step.cg_iterations));
    }
    if (result.contains("error")) return Status::kFailed;
    if (plot_) WriteWholeFile(*plot_, PlotCost(summary));
    session.console().Say(fmt::format(
        "Cost {:.8g} to {:.8g} in {} iterations and {:.1f} ms on {} ({}). Wrote {}",
        summary.initial_cost, summary.final_cost, summary.iterations.size(), 1000 * seconds,
        session.context().device_name(), NameOf(summary.termination), output_.string()));
    return Status::kDone;
  }

 private:
  void CheckOutputs() const {
    RequireDifferent(input_, output_);
    const auto prepare = [](const fs::path& file) {
      PrepareOutputFolder(file.has_parent_path() ? file.parent_path() : ".");
    };
    if (plot_) {
      const auto lower = [](unsigned char letter) { return std::tolower(letter); };
      if (!std::ranges::equal(plot_->extension().native(), std::string_view(".svg"), {}, lower)) {
        throw Error(ErrorKind::kInvalidArgument,
                    fmt::format("--plot is {}; pass a name that ends in .svg", plot_->string()));
      }
      RequireDifferent(input_, *plot_);
      RequireDifferent(output_, *plot_);
      CheckOutputFile(*plot_);
      prepare(*plot_);
    }
    fs::is_directory(input_) ? CheckModelFolder(output_) : CheckOutputFile(output_);
    prepare(output_);
  }

  std::string NotFinite(const std::string& where) const {
    return fmt::format(
        "{}: the cost is not finite at {}, as when a point lies in a camera's focal "
        "plane; move that point or remove that observation",
        input_.string(), where);
  }

  BundleSummary AdjustBal(Session& session, Json& result) const {
    BalProblem problem = ReadBal(session.context(), input_);
    result["cameras"] = problem.cameras.size();
    result["points"] = problem.points.size();
    result["observations"] = problem.observations.size();
    session.console().Detail(fmt::format("Read in {:.3f} s", session.seconds()));
    BundleSummary summary = AdjustBundle(session.context(), problem, flags_.For(problem));
    if (summary.termination == BundleTermination::kNonFiniteCost) {
      const int index = summary.non_finite_observation.value_or(0);
      const BundleObservation& seen = problem.observations[index];
      result["error"] = NotFinite(
          summary.non_finite_observation
              ? fmt::format("observation {} (camera {}, point {})", index, seen.view, seen.point)
              : "the start");
      return summary;
    }
    const DeferInterrupts while_writing;
    WriteBal(session.context(), output_, problem);
    return summary;
  }

  BundleSummary AdjustModel(Session& session, Json& result) const {
    Model model = ReadModel(input_);
    if (flags_.ignores_rigs()) ForgetRigs(model);
    if (flags_.splits_cameras()) SplitCameras(model);
    result["cameras"] = model.views.size();
    result["points"] = model.points.size();
    result["observations"] = model.observations.size();
    BundleSummary summary = AdjustBundle(session.context(), model, flags_.For(model));
    if (summary.termination == BundleTermination::kNonFiniteCost) {
      std::string where = "the start";
      if (const std::optional<int> index = summary.non_finite_observation) {
        const auto next = std::ranges::upper_bound(model.track_offsets, *index);
        where =
            fmt::format("point {} in {}", model.points[next - model.track_offsets.begin() - 1].id,
                        model.views[model.observations[*index].view].name);
      }
      result["error"] = NotFinite(where);
      return summary;
    }
    const DeferInterrupts while_writing;
    const bool is_binary = fs::exists(input_ / "cameras.bin");
    WriteModel(output_, model, {is_binary ? ModelFormat::kBinary : ModelFormat::kText});
    Warn(session.console(), WarnOfTrainerCaches(output_));
    return summary;
  }

  fs::path input_;
  fs::path output_;
  std::optional<fs::path> plot_;
  AdjustFlags flags_;
};

}  // namespace

std::unique_ptr<Command> MakeAdjust() { return std::make_unique<Adjust>(); }

}  // namespace rayweld::cli
