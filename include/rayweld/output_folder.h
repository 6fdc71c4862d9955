// The folder that `rayweld reconstruct` writes; see docs/command-line.md.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "rayweld/files.h"
#include "rayweld/model_io.h"
#include "rayweld/photos.h"
#include "rayweld/undistort.h"

namespace rayweld {

struct OutputOptions {
  ModelFormat format = ModelFormat::kBinary;
  /// Also writes what trainers read. The models of the photos then go into distorted/sparse.
  std::optional<UndistortOptions> undistort;
};

struct OutputSummary {
  std::vector<std::filesystem::path> model_folders;  ///< One for each model, relative.
  std::vector<StageTime> seconds;
};

/// Stages the models, points.ply and report.html of the job that read `photos`, and retires an
/// earlier result. A job without a model has only the page. Call `out.Commit()` afterwards.
OutputSummary StageReconstruction(Context& context, const PhotoReconstruction& job,
                                  const std::filesystem::path& photos, StagedFolder& out,
                                  const OutputOptions& options = {});

}  // namespace rayweld
