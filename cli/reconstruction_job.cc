#include "reconstruction_job.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <future>
#include <nlohmann/json.hpp>

#include "interrupt.h"
#include "left_out.h"
#include "output_folder.h"
#include "rayweld/files.h"
#include "rayweld/pose_error.h"
#include "rayweld/report.h"
#include "rayweld/system.h"

namespace rayweld::cli {
namespace {

namespace fs = std::filesystem;

Json Summarise(const Model& model) {
  double error_sum = 0;
  for (std::size_t p = 0; p < model.points.size(); ++p) {
    error_sum += model.points[p].error_px * static_cast<double>(model.track(p).size());
  }
  const auto observations = static_cast<double>(model.track_offsets.back());
  return {{"registered", model.views.size()},
          {"points", model.points.size()},
          {"mean_reprojection_px", observations > 0 ? Json(error_sum / observations) : Json()}};
}

void AddOutcome(Session& session, const PhotoReconstruction& outcome, const OutputFolder& folder,
                Json& report) {
  report["device"] = session.context().device_name();
  report["rayweld"] = Version();
  if (outcome.failure) report["error"] = *outcome.failure;
  report["images"] = outcome.images;
  report.update(outcome.models.empty() ? Summarise(Model()) : Summarise(outcome.models.front()));
  report["models"] = Json::array();
  for (std::size_t i = 0; i < outcome.models.size(); ++i) {
    report["models"].push_back({{"folder", folder.ModelFolder(i).string()}});
    report["models"].back().update(Summarise(outcome.models[i]));
  }
  report["skipped"] = ListLeftOut(session.console(), "Skipped", outcome.skipped);
  report["unregistered"] = ListLeftOut(session.console(), "Could not place", outcome.unregistered);
  for (const auto& [stage, seconds] : outcome.seconds) {
    Json& total = report["seconds"][stage];
    total = seconds + (total.is_null() ? 0 : total.get<double>());
  }
}

void AddPoseError(const PoseError& error, Json& report) {
  for (const int degrees : {1, 3, 5}) report[fmt::format("auc_{}", degrees)] = error.Auc(degrees);
  const std::vector<double>& errors = error.pair_errors_deg;
  report["median_pose_error_deg"] = errors.empty() ? Json() : Json(errors[errors.size() / 2]);
}

void AddPeakMemory(const Context& context, Json& report) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  report["host_mb"] = static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
  report["device_mb"] = static_cast<double>(context.peak_buffer_bytes()) / 1e6;
}

void PrintSummary(Console& console, const fs::path& out, const Json& report) {
  for (const auto& [stage, seconds] : report["seconds"].items()) {
    console.Detail(fmt::format("{:<20}{:8.3f} s", stage, seconds.get<double>()));
  }
  for (const Json& model : report["models"]) {
    const Json& error = model["mean_reprojection_px"];
    console.Say(fmt::format("{}: {} of {} photos, {} points, mean reprojection error {:.2f} px",
                            (out / model["folder"].get<std::string>()).string(),
                            model["registered"].get<int>(), report["images"].get<int>(),
                            model["points"].get<int>(), error.is_null() ? 0 : error.get<double>()));
  }
  if (const Json median = report.value("median_pose_error_deg", Json()); median.is_number()) {
    console.Say(
        fmt::format("Against the true cameras: median error {:.3f} degrees, AUC at 1 degree {:.1f}",
                    median.get<double>(), report["auc_1"].get<double>()));
  }
  if (!report.contains("error")) {
    console.Say(fmt::format("Done in {:.2f} s on {}. Open {} to see the result.",
                            report["seconds"]["total"].get<double>(),
                            report["device"].get<std::string>(), (out / "report.html").string()));
  }
}

}  // namespace

std::vector<Argument> ReconstructionJob::WithOptions(std::vector<Argument> arguments) {
  Argument lens{"--camera-model", &camera_model_, "The lens model to fit"};
  for (const LensDescription& description : kLenses) lens.choices.emplace_back(description.name);
  arguments.insert(arguments.end(),
                   {lens,
                    {"--max-features", &options_.max_features, "Features to keep in each photo"},
                    {"--seed", &options_.seed, "The same seed and device give the same files"},
                    {"--text", &text_, "Also write each model as text"}});
  return arguments;
}

Status ReconstructionJob::Run(Session& session, const fs::path& photos, const fs::path& out,
                              const std::optional<Model>& truth, Json& report,
                              const std::optional<UndistortOptions>& undistort) const {
  PrepareOutputFolder(out);
  PhotoOptions options = options_;
  options.lens = LensNamed(camera_model_).value();
  PhotoReconstruction outcome = ReconstructPhotos(session.context(), photos, options);
  const OutputFolder folder(out, text_ ? ModelFormat::kBinaryAndText : ModelFormat::kBinary,
                            undistort);
  AddOutcome(session, outcome, folder, report);
  const bool has_model = !outcome.models.empty();
  if (truth && has_model) AddPoseError(ComparePoses(outcome.models.front(), *truth), report);

  const DeferInterrupts while_writing;
  const bool writes_reports = has_model || !folder.HasEarlierResult();
  double last = session.seconds();
  const auto finish = [&](const char* stage) {
    report["seconds"][stage] = session.seconds() - last;
    last = session.seconds();
  };
  if (has_model && undistort) {
    folder.WriteUndistorted(session.context(), outcome.models.front(), photos);
    finish("undistort");
  }
  std::future<void> page;
  if (writes_reports) {
    outcome.seconds.clear();
    for (const auto& [stage, seconds] : report["seconds"].items())
      outcome.seconds.push_back({stage, seconds});
    page = std::async(std::launch::async, WriteReportPage, out / "report.html", std::cref(outcome),
                      session.context().device_name());
  }
  if (has_model) folder.WriteModels(outcome.models);
  if (page.valid()) page.get();
  finish("write");
  report["seconds"]["total"] = session.seconds();
  AddPeakMemory(session.context(), report);
  if (writes_reports) {
    WriteWholeFile(out / "report.json", ToText(report, 2));
  } else {
    session.console().Say(fmt::format("The earlier model in {} is unchanged.", out.string()));
  }
  PrintSummary(session.console(), out, report);
  return outcome.failure ? Status::kFailed : Status::kDone;
}

}  // namespace rayweld::cli
