// SIFT features straight from photos' files, with the decoding on other threads.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rayweld/error.h"
#include "rayweld/image_io.h"
#include "rayweld/left_out.h"
#include "rayweld/model.h"
#include "rayweld/sift.h"

namespace rayweld {

/// Which photos are 360° panoramas. Those are searched on the sphere, and get `is_panorama`.
enum class Panoramas : std::uint8_t {
  kRecognised,  ///< The tagged ones, and others of 2:1 whose pixels close into a sphere.
  kTagged,      ///< Those whose GPano metadata says so.
  kAll,
};

struct ExtractionOptions {
  SiftOptions sift;  ///< But for `enlarge`.
  /// By default, kAccurate enlarges what has up to kMaxEnlargedSide pixels a side.
  std::optional<bool> enlarge;
  bool fills_up = false;  ///< Drops the threshold for a photo with fewer than max_features.
  int halvings = 0;       ///< The search is in a copy that is halved this many times,
  std::optional<int> max_side_px;  ///< and no larger than this. Keypoints refer to the photo.
  std::optional<std::filesystem::path> masks;        ///< A folder for FindMask.
  std::optional<std::filesystem::path> camera_mask;  ///< A further mask, for every photo.
  Panoramas panoramas = Panoramas::kRecognised;
};

/// What `enlarge` comes to for an image that is searched at this size.
bool Enlarges(const ExtractionOptions& options, int width, int height);

/// One image's features in host memory. The descriptors may be missing.
struct HostFeatures {
  std::vector<Keypoint> keypoints;
  std::vector<Descriptor> descriptors;
};

struct ExtractedPhoto {
  std::string name;
  std::optional<Error> error;  ///< If it is unreadable or too large. The rest is then empty.
  int width = 0;
  int height = 0;
  PhotoMetadata metadata;
  HostFeatures features;
  bool capped = false;  ///< Weaker features were left out.
};

/// Hands each photo to `take`: one at a time and in order, but on any of the context's threads.
void ExtractFromPhotos(Context& context, const std::filesystem::path& folder,
                       std::span<const std::string> names, const ExtractionOptions& options,
                       const std::function<void(ExtractedPhoto)>& take);

/// A FeatureSet of `image_count` images, each with at most `capacity` features from `features_of`.
FeatureSet UploadFeatures(Context& context, int image_count, int capacity,
                          const std::function<HostFeatures(int)>& features_of);

/// Gives each point the mean colour of its features in the photos. Returns the photos that could
/// not be read.
std::vector<LeftOut> PaintPoints(Context& context, const std::filesystem::path& folder,
                                 Model& model);

struct FeatureFile {
  std::string name;  ///< The photo's; the file's has .txt after it.
  int width = 0;
  int height = 0;
  int features = 0;
  bool capped = false;
};

struct FeatureFolder {
  std::vector<FeatureFile> files;
  std::vector<LeftOut> skipped;
  std::vector<Keypoint> first_keypoints;  ///< Of the first file, for a picture.
};

/// What `rayweld extract` does: WriteFeatures for one photo, or for each in a folder tree. The
/// files replace earlier ones together. `before_staging` is as in JobOptions.
FeatureFolder WriteFeatureFolder(Context& context, const std::filesystem::path& input,
                                 const std::filesystem::path& out,
                                 const ExtractionOptions& options = {},
                                 const std::function<void()>& before_staging = {});

}  // namespace rayweld
