#include "rayweld/output_folder.h"

#include <chrono>
#include <future>
#include <string>

#include "rayweld/report.h"

namespace rayweld {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

StageTime Since(Clock::time_point start, const char* stage) {
  return {stage, std::chrono::duration<double>(Clock::now() - start).count()};
}

/// Earlier images stay, as they may be this job's photos.
void RetireResult(StagedFolder& out) {
  for (const char* name :
       {"sparse", "distorted/sparse", "report.json", "transforms.json", "sparse_pc.ply"}) {
    if (out.Wrote(name)) out.Retire(name);
  }
}

}  // namespace

OutputSummary StageReconstruction(Context& context, const PhotoReconstruction& job,
                                  const fs::path& photos, StagedFolder& out,
                                  const OutputOptions& options) {
  OutputSummary summary;
  auto page =
      std::async(std::launch::async, WriteReportPage, out.Stage("report.html"), std::cref(job));
  auto start = Clock::now();
  if (!job.models.empty()) {
    RetireResult(out);
    if (options.undistort) {
      const Model model =
          UndistortPhotos(context, job.models.front(), photos, out, *options.undistort);
      StageModel(out, "sparse/0", model, {.format = options.format});
      WriteTransforms(out.Stage("transforms.json").parent_path(), model);
      summary.seconds.push_back(Since(start, "undistort"));
      start = Clock::now();
    }
    const fs::path parent = options.undistort ? "distorted/sparse" : "sparse";
    for (const Model& model : job.models) {
      summary.model_folders.push_back(parent / std::to_string(summary.model_folders.size()));
      StageModel(out, summary.model_folders.back(), model, {.format = options.format});
    }
    WritePly(out.Stage("points.ply"), job.models.front());
  }
  page.get();
  summary.seconds.push_back(Since(start, "write"));
  return summary;
}

}  // namespace rayweld
