// From files to features, with decoding and extraction overlapped.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "pipeline/finish_keypoints.h"
#include "rayweld/photos.h"

namespace rayweld {

struct PhotoFeatures {
  Capture capture;  ///< The photos that could be read, in the order of their names.
  FeatureSet features;
  Buffer<Colour> colours;  ///< Laid out as the keypoints are.
  std::vector<LeftOut> skipped;
  std::vector<PhotoNote> notes;  ///< One for each image of the capture.
};

PhotoFeatures ExtractPhotoFeatures(Context& context, const std::filesystem::path& folder,
                                   std::span<const std::string> names, const PhotoOptions& options);

}  // namespace rayweld
