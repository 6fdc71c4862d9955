// COLMAP's dense workspace: undistorted images, their model, and a depth and a normal map of each.
#pragma once

#include <filesystem>

#include "dense/viewpoints.h"
#include "rayweld/dense.h"
#include "rayweld/files.h"

namespace rayweld {

class Workspace {
 public:
  /// `model` is that of the images in `folder`, and must outlive this.
  Workspace(std::filesystem::path folder, const Model& model, bool is_photometric = false)
      : folder_(std::move(folder)), model_(model), is_photometric_(is_photometric) {}

  const std::filesystem::path& folder() const { return folder_; }
  const Model& model() const { return model_; }
  dense::PixelSource pixels() const {
    return [this](int view) { return ReadPixels(view); };
  }

  std::filesystem::path ImageOf(int view) const {
    return folder_ / "images" / model_.views[view].name;
  }
  std::filesystem::path MaskOf(int view) const;
  /// Relative to the folder. `kind` is "depth" or "normal".
  std::filesystem::path MapName(std::string_view kind, int view) const;

  /// Makes the folders for the maps.
  void StageMaps(StagedFolder& out) const;
  dense::ViewPixels ReadPixels(int view) const;
  void WriteMaps(int view, std::span<const float> depths, std::span<const float> normals) const;
  /// The result uploads them.
  std::function<DepthMap()> ReadMaps(Context& context, int view) const;

 private:
  const Camera& CameraOf(int view) const { return model_.cameras[model_.views[view].camera]; }

  std::filesystem::path folder_;
  const Model& model_;
  bool is_photometric_;
};

}  // namespace rayweld
