// What Gaussian splatting and NeRF trainers read; see docs/formats.md.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "rayweld/context.h"
#include "rayweld/files.h"
#include "rayweld/model.h"

namespace rayweld {

struct UndistortOptions {
  /// Each of 2, 4, 8 and 16 adds a folder images_N of smaller copies. The full images are then
  /// cropped to a multiple of it, so that a camera scales exactly.
  std::vector<int> downscales;
  std::optional<int> max_side_px;  ///< Larger images are shrunk.
};

/// Throws unless UndistortPhotos would accept these arguments. For a check before a long job.
void CheckUndistort(const std::filesystem::path& photos, const std::filesystem::path& out,
                    const UndistortOptions& options = {});

/// Writes each view's photo upright and without distortion into `out`/images, and returns the model
/// of those images. Its cameras are PINHOLE with a central principal point; each keeps its focal
/// lengths and is cropped so that no pixel is blank. Images that are neither JPEG nor PNG become
/// one of these and get its extension. They replace those of an earlier call together.
Model UndistortPhotos(Context& context, const Model& model, const std::filesystem::path& photos,
                      const std::filesystem::path& out, const UndistortOptions& options = {});

/// The same, as one part of a result.
Model UndistortPhotos(Context& context, const Model& model, const std::filesystem::path& photos,
                      StagedFolder& out, const UndistortOptions& options = {});

/// Writes nerfstudio's transforms.json and sparse_pc.ply for a model from UndistortPhotos.
void WriteTransforms(const std::filesystem::path& out, const Model& model);

}  // namespace rayweld
