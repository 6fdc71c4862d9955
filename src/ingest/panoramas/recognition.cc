#include "ingest/panoramas/recognition.h"

#include "image/orientation.h"
#include "image/sphere/panorama_pixels.h"
#include "platform/input_file.h"

namespace rayweld {

void RecognisePanorama(Panoramas rule, Photo& photo) {
  PhotoMetadata& metadata = photo.metadata;
  if (rule == Panoramas::kAll) {
    metadata.is_panorama = true;
  } else if (metadata.is_panorama) {
    metadata.is_partial_panorama |= !HasPanoramaShape(photo.image.width, photo.image.height);
  } else if (rule == Panoramas::kRecognised) {
    metadata.is_partial_panorama |= ShowsTwoCircles(photo.image.view());
    metadata.is_panorama = ClosesIntoSphere(photo.image.view());
  }
  metadata.is_panorama &= !metadata.is_partial_panorama;
}

void RequireWholeSphere(const std::filesystem::path& path, const PhotoMetadata& metadata) {
  if (metadata.is_partial_panorama) {
    Refuse(
        "{}: it is a part of a panorama or an unstitched one, which no camera model describes; "
        "export the whole "
        "sphere, twice as wide as high, and mask what is missing",
        path.string());
  }
  const Orientation turn{metadata.orientation};
  if (metadata.is_panorama && (turn.mirrors() || turn.transposes())) {
    Refuse("{}: it is a panorama that is stored mirrored or on its side; save it upright",
           path.string());
  }
}

}  // namespace rayweld
