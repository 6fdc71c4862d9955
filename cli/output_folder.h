// Where a reconstruction's models go, and which of an earlier run's they replace.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "rayweld/model_io.h"
#include "rayweld/undistort.h"

namespace rayweld::cli {

class OutputFolder {
 public:
  /// Reads the report of an earlier run, if there is one.
  OutputFolder(std::filesystem::path out, ModelFormat format,
               std::optional<UndistortOptions> undistort);

  bool HasEarlierResult() const { return !earlier_.empty(); }
  /// Relative to the output folder.
  std::filesystem::path ModelFolder(std::size_t index) const;

  /// The images, sparse/0 and transforms.json.
  void WriteUndistorted(Context& context, const Model& model,
                        const std::filesystem::path& photos) const;
  /// The models as they were reconstructed, and points.ply. Removes what is left of the earlier
  /// run.
  void WriteModels(const std::vector<Model>& models) const;

 private:
  std::filesystem::path out_;
  ModelFormat format_;
  std::optional<UndistortOptions> undistort_;
  std::vector<std::filesystem::path> earlier_;  ///< The folders of the earlier run's models.
  bool was_undistorted_ = false;
};

}  // namespace rayweld::cli
