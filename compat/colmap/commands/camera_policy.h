#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "database/database.h"
#include "flags.h"
#include "rayweld/extraction.h"

namespace rayweld::stand_in {

/// Which new photos share a camera, and what it starts as: the ImageReader flags.
class CameraPolicy {
 public:
  explicit CameraPolicy(Flags& flags);

  /// For ExtractionOptions. As in COLMAP a named model is taken at its word, unless a photo's own
  /// tags contradict it.
  Panoramas panoramas() const { return panoramas_; }

  /// Adds a camera to the database if the photo needs a new one. Throws kUnreadableInput if its
  /// size differs from that of the camera that it must share, or it is a part of a panorama.
  std::uint32_t CameraFor(Database& database, const ExtractedPhoto& photo);

 private:
  enum class Sharing : std::uint8_t { kByExif, kAll, kByFolder, kNone };  // As in --camera_mode.

  std::string GroupOf(const ExtractedPhoto& photo) const;

  Sharing sharing_ = Sharing::kByExif;
  Lens lens_ = Lens::kSimpleRadial;
  Panoramas panoramas_ = Panoramas::kRecognised;
  double focal_factor_;
  std::vector<double> parameters_;
  std::map<std::pair<std::string, bool>, Camera> by_group_;  ///< And by whether it is a panorama.
};

}  // namespace rayweld::stand_in
