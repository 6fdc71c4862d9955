// The whole job: a folder of photos to cameras and points.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "rayweld/context.h"
#include "rayweld/image_io.h"
#include "rayweld/mapper.h"
#include "rayweld/model.h"

namespace rayweld {

struct PhotoOptions {
  Lens lens = Lens::kSimpleRadial;
  int max_features = 8192;  ///< For each photo.
  std::uint64_t seed = 0;   ///< Same seed and device, same answer.
};

/// What a report shows of a photo.
struct PhotoNote {
  std::string name;
  int width = 0;
  int height = 0;
  PhotoMetadata metadata;
  std::string thumbnail_jpeg;
};

struct PhotoReconstruction {
  std::vector<Model> models;           ///< One for each scene, the one with most photos first.
  std::optional<std::string> failure;  ///< What went wrong and what to try, if the job failed.
  int images = 0;                      ///< Photos that could be read.
  std::vector<LeftOut> skipped;        ///< Files that could not be read.
  std::vector<LeftOut> unregistered;   ///< Photos that could not be placed.
  std::vector<StageTime> seconds;
  std::vector<PhotoNote> photos;  ///< Those that could be read. A view's id is its index plus 1.
  std::vector<Link> links;
};

/// Reconstructs the photos in a folder and its subfolders. Throws kUnreadableInput if it holds
/// none that can be read; photos that give no model are a `failure`, not an exception. With
/// Startup::kInBackground, photos are decoded while CUDA starts.
PhotoReconstruction ReconstructPhotos(Context& context, const std::filesystem::path& folder,
                                      const PhotoOptions& options = {});

}  // namespace rayweld
