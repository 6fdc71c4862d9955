// Which photos are panoramas, as far as each one shows by itself. See also job/panoramas.h.
#pragma once

#include <filesystem>
#include <optional>

#include "rayweld/extraction.h"

namespace rayweld {

/// A lens that the user names is not second-guessed, unless a photo's own tags contradict it.
constexpr Panoramas PanoramasFor(std::optional<Lens> lens) {
  if (!lens) return Panoramas::kRecognised;
  return lens == Lens::kEquirectangular ? Panoramas::kAll : Panoramas::kTagged;
}

/// Settles the photo's is_panorama and is_partial_panorama. Tags outlive a crop, so they count
/// only on a picture of the right shape.
void RecognisePanorama(Panoramas rule, Photo& photo);

/// Throws kUnreadableInput for a panorama that no camera model describes.
void RequireWholeSphere(const std::filesystem::path& path, const PhotoMetadata& metadata);

}  // namespace rayweld
