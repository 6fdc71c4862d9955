#include "output_folder.h"

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "command.h"

namespace rayweld::cli {
namespace {

namespace fs = std::filesystem;

fs::path Sparse(std::size_t index) { return fs::path("sparse") / std::to_string(index); }
fs::path Distorted(std::size_t index) { return "distorted" / Sparse(index); }

}  // namespace

OutputFolder::OutputFolder(fs::path out, ModelFormat format,
                           std::optional<UndistortOptions> undistort)
    : out_(std::move(out)), format_(format), undistort_(std::move(undistort)) {
  const Json report = Json::parse(std::ifstream(out_ / "report.json"), nullptr, false);
  if (!report.contains("rayweld") || !report.contains("models")) return;
  for (const Json& model : report["models"]) {
    was_undistorted_ |= model.contains("folder") && model["folder"] == Distorted(0).string();
    earlier_.push_back(was_undistorted_ ? Distorted(earlier_.size()) : Sparse(earlier_.size()));
  }
}

fs::path OutputFolder::ModelFolder(std::size_t index) const {
  return undistort_ ? Distorted(index) : Sparse(index);
}

void OutputFolder::WriteUndistorted(Context& context, const Model& model,
                                    const fs::path& photos) const {
  const Model undistorted = UndistortPhotos(context, model, photos, out_, undistort_.value());
  WriteModel(out_ / Sparse(0), undistorted, {.format = format_});
  WriteTransforms(out_, undistorted);
}

void OutputFolder::WriteModels(const std::vector<Model>& models) const {
  std::set<fs::path> current{Sparse(0)};
  for (std::size_t i = 0; i < models.size(); ++i) {
    WriteModel(out_ / ModelFolder(i), models[i], {.format = format_});
    current.insert(ModelFolder(i));
  }
  WritePly(out_ / "points.ply", models.front());
  for (const fs::path& folder : earlier_) {
    if (!current.contains(folder)) RemoveModel(out_ / folder);
  }
  if (was_undistorted_ && !undistort_) {
    for (const char* name : {"transforms.json", "sparse_pc.ply"}) fs::remove(out_ / name);
  }
}

}  // namespace rayweld::cli
