#include "shell/job_summary.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "shell/left_out.h"
#include "shell/overwrite.h"

namespace rayweld::cli {
namespace {

namespace fs = std::filesystem;

void PrintErrors(Console& console, std::string_view kind, std::span<const ControlPointFit> points) {
  if (points.empty()) return;
  double sum = 0;
  for (const ControlPointFit& point : points) {
    for (const double error : point.error_m) sum += error * error;
  }
  console.Say(
      fmt::format("  {} {} points are within {:.3f} m (RMS); east, north and up:", points.size(),
                  kind, std::sqrt(sum / static_cast<double>(points.size()))));
  for (const ControlPointFit& point : points) {
    const auto [x, y, z] = point.error_m;
    console.Say(fmt::format("    {:<16}{:8.3f}{:8.3f}{:8.3f}", point.name, x, y, z));
  }
}

void PrintGeoreference(Console& console, const Georeference& fit) {
  if (fit.failure) {
    console.Say("  not georeferenced: " + *fit.failure);
    return;
  }
  if (fit.crs) {
    const auto [x, y, z] = fit.crs->offset;
    console.Say(fmt::format("  in {}, less {:.0f}, {:.0f}, {:.0f}", fit.crs->name, x, y, z));
  } else {
    const auto& altitude = fit.origin.altitude_m;
    console.Say(fmt::format("  in metres east, north and up from {:.7f}, {:.7f}, {}",
                            fit.origin.latitude_deg, fit.origin.longitude_deg,
                            altitude ? fmt::format("{:.1f} m", *altitude)
                                     : "and the cameras' height, for want of altitudes"));
  }
  if (fit.control.empty()) {
    console.Say(
        fmt::format("  {} of {} GPS positions fit within {:.2f} m (RMS); the model's turn is "
                    "uncertain by {:.2f} degrees, and its scale by {:.2f}%",
                    fit.fixes - std::ssize(fit.outliers), fit.fixes, fit.residual_m,
                    fit.uncertainty_deg, 100 * fit.scale_uncertainty));
  }
  if (fit.tilt_source != TiltSource::kPositions) {
    console.Say(fmt::format(
        "  the positions leave its tilt open, so that comes from gravity, as the {} shows it",
        fit.tilt_source == TiltSource::kGimbal ? "gimbal" : "scene"));
  }
  for (const auto& [first, fixes, offset_m] : fit.flights) {
    if (offset_m != 0)
      console.Say(fmt::format(
          "  the {} altitudes from {} on are off by {:+.1f} m, as after a change of battery", fixes,
          first, offset_m));
  }
  PrintErrors(console, "control", fit.control);
  PrintErrors(console, "check", fit.check);
}

/// What the report says of rigs and shutters.
void PrintMotion(Console& console, const Json& report) {
  for (const Json& rig : report.value("rigs", Json::array())) {
    console.Say(fmt::format(
        "  {} frames of a rig of {} cameras, {}", rig["frames"].get<int>(), rig["cameras"].size(),
        report["in_metres"] == true ? "in metres" : "without a known baseline"));
  }
  if (!report.contains("rolling_shutter")) return;
  const Json& shutter = report["rolling_shutter"];
  if (shutter["found"] == false) console.Say("  the photos show no rolling shutter");
  for (const Json& camera : shutter.value("cameras", Json::array())) {
    console.Say(fmt::format("  camera {} has a rolling shutter, with a readout of {:.1f} ms{}",
                            camera["camera"].get<int>(), camera["readout_ms"].get<double>(),
                            shutter["readout_assumed"] == true ? " assumed" : ""));
  }
}

/// A doubt is told even with --quiet.
void PrintVerdict(Console& console, const PhotoReconstruction& outcome) {
  if (outcome.verdict == Verdict::kSound) console.Say("Verdict: sound");
  if (outcome.verdict == Verdict::kFailed) console.Say("Verdict: failed");
  if (outcome.verdict != Verdict::kDoubtful) return;
  console.Complain("verdict: doubtful; part of the model may be wrong");
  for (const Warning& warning : outcome.warnings) console.Complain("warning: " + warning.message);
}

void PrintSummary(Console& console, const fs::path& out, const PhotoReconstruction& outcome,
                  const Json& report) {
  for (const auto& [stage, seconds] : report["seconds"].items()) {
    console.Detail(fmt::format("{:<20}{:8.3f} s", stage, seconds.get<double>()));
  }
  if (outcome.reused && outcome.reused->photos > 0) {
    console.Say(fmt::format("Reused the features of {} photos and the matches of {} pairs",
                            outcome.reused->photos, outcome.reused->pairs));
  }
  if (outcome.most_matches_per_pair) {
    console.Say(fmt::format("To stay under 2^31 matches, each pair kept only its strongest {}",
                            *outcome.most_matches_per_pair));
  }
  if (outcome.still_features > 0) {
    console.Say(
        fmt::format("Left out {} features that move with the camera, as an overlay or the room "
                    "behind a turntable does",
                    outcome.still_features));
  }
  if (outcome.models.size() > 1) {
    console.Say(
        fmt::format("The photos show {} separate scenes, so each has a model of its own. If they "
                    "are one scene, add photos that join the parts.",
                    outcome.models.size()));
  }
  for (std::size_t i = 0; i < outcome.models.size(); ++i) {
    const Json& model = report["models"][i];
    const Json& error = model["mean_reprojection_px"];
    console.Say(fmt::format("{}: {} of {} photos, {} points, mean reprojection error {:.2f} px",
                            (out / model["folder"].get<std::string>()).string(),
                            model["registered"].get<int>(), report["images"].get<int>(),
                            model["points"].get<int>(), error.is_null() ? 0 : error.get<double>()));
    if (i == 0) PrintMotion(console, report);
    if (!outcome.georeferences.empty()) PrintGeoreference(console, outcome.georeferences[i]);
  }
  if (const Json median = report.value("median_pose_error_deg", Json()); median.is_number()) {
    console.Say(
        fmt::format("Against the true cameras: median error {:.3f} degrees, AUC at 1 degree {:.1f}",
                    median.get<double>(), report["auc_1"].get<double>()));
  }
  if (outcome.verdict != Verdict::kFailed) {
    console.Say(fmt::format("Done in {:.2f} s on {}. Open {} to see the result.",
                            report["seconds"]["total"].get<double>(),
                            report["device"].get<std::string>(), (out / "report.html").string()));
  }
}

}  // namespace

void PrintDense(Console& console, const DenseResult& dense, const fs::path& out) {
  double total = 0;
  for (const auto& [stage, seconds] : dense.seconds) {
    console.Detail(fmt::format("{:<20}{:8.3f} s", stage, seconds));
    total += seconds;
  }
  console.Say(fmt::format(
      "{}: {} depth maps, {} points{} in {:.2f} s", out.string(), dense.views, dense.points,
      dense.triangles > 0 ? fmt::format(" and {} triangles", dense.triangles) : "", total));
}

Status Summarise(Console& console, const JobResult& job, const fs::path& out, Json& result) {
  const PhotoReconstruction& outcome = job.reconstruction;
  result = Json::parse(job.report_json);
  if (!outcome.photos.empty()) {
    PrintVerdict(console, outcome);
    for (const auto& [path, folder, keyframes] : job.clips) {
      console.Say(fmt::format("Took {} of {} frames of {}", keyframes.frames.size(),
                              keyframes.decoded, path.string()));
    }
    if (job.video) {
      console.Say(
          fmt::format("Took {} of {} frames", job.video->frames.size(), job.video->decoded));
    }
    PrintLeftOut(console, "Skipped", outcome.skipped);
    PrintLeftOut(console, "Could not place", outcome.unregistered);
    if (!job.is_written) {
      console.Say(fmt::format("The earlier model in {} is unchanged.", out.string()));
    }
    PrintSummary(console, out, outcome, result);
  }
  if (job.dense) PrintDense(console, *job.dense, out / "dense");
  if (job.dense && job.dense->failure) result["error"] = *job.dense->failure;
  Warn(console, job.notices);
  return result.contains("error") ? Status::kFailed : Status::kDone;
}

}  // namespace rayweld::cli
