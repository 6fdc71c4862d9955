// What Gaussian splatting and NeRF trainers read; see docs/formats.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "rayweld/context.h"
#include "rayweld/files.h"
#include "rayweld/model.h"

namespace rayweld {

enum class Subfolders : std::uint8_t {
  kKeep,     ///< As COLMAP does.
  kFlatten,  ///< a/1.jpg becomes a_1.jpg, as trainers find an image by its last part alone.
};

struct UndistortOptions {
  /// Each of 2, 4, 8 and 16 adds a folder images_N of smaller copies. The full images are then
  /// cropped to a multiple of it, so that a camera scales exactly.
  std::vector<int> downscales;
  std::optional<int> max_side_px;              ///< Larger images are shrunk.
  std::optional<std::filesystem::path> masks;  ///< The photos' own, as for FindMask.
  Subfolders subfolders = Subfolders::kKeep;
  std::optional<std::filesystem::path> mask;  ///< One for all photos, beside their own.
  /// An upright photo from a pinhole keeps its whole frame and its principal point. Not with
  /// downscales.
  bool keeps_pinholes = false;
};

/// Throws unless UndistortPhotos would accept these arguments. For a check before a long job.
void CheckUndistort(const std::filesystem::path& photos, const std::filesystem::path& out,
                    const UndistortOptions& options = {});
/// Also checks that every earlier image is as rayweld wrote it.
void CheckUndistort(const std::filesystem::path& photos, const StagedFolder& out,
                    const UndistortOptions& options = {});

/// Writes each view's photo upright and without distortion into `out`/images, and returns the model
/// of those images. Its cameras are PINHOLE with a central principal point; each keeps its focal
/// lengths and is cropped so that no pixel is blank. Images that are neither JPEG nor PNG become
/// one of these and get its extension, and a name that is not UTF-8 is escaped as in a URL. If any
/// photo has a mask or alpha, each image gets `out`/masks/NAME.png. They replace those of an
/// earlier call together; another file in the way is refused.
///
/// A panorama a.jpg becomes six views with new ids: a_front.jpg, a_right.jpg, a_back.jpg,
/// a_left.jpg, a_up.jpg and a_down.jpg. Their masks also hide what travels with the camera.
Model UndistortPhotos(Context& context, const Model& model, const std::filesystem::path& photos,
                      const std::filesystem::path& out, const UndistortOptions& options = {});

/// The same, as one part of a result.
Model UndistortPhotos(Context& context, const Model& model, const std::filesystem::path& photos,
                      StagedFolder& out, const UndistortOptions& options = {});

/// Writes nerfstudio's transforms.json and sparse_pc.ply for a model from UndistortPhotos, with
/// the masks that it wrote into `out`.
void WriteTransforms(const std::filesystem::path& out, const Model& model);

}  // namespace rayweld
