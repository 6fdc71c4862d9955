#include "ingest/cameras.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/require.h"
#include "math/rank.h"
#include "rayweld/calibration.h"

namespace rayweld {
namespace {

bool IsSingle(const PhotoOptions& options) {
  return options.single_camera || !options.camera_parameters.empty();
}

Lens LensOf(const PhotoOptions& options) { return options.lens.value_or(Lens::kSimpleRadial); }

Camera GuessedCamera(Lens lens, const PhotoNote& photo, std::optional<double> focal_px) {
  if (photo.metadata.is_panorama) lens = Lens::kEquirectangular;
  Camera camera = CentredCamera(lens, photo.width, photo.height,
                                focal_px.value_or(GuessFocalPx(photo.width, photo.height)));
  camera.has_focal_prior = focal_px.has_value() || lens == Lens::kEquirectangular;
  return camera;
}

Camera SingleCamera(std::span<const PhotoNote> photos, const PhotoOptions& options) {
  std::vector<double> focals;
  for (const PhotoNote& photo : photos) {
    if (photo.metadata.focal_px) focals.push_back(*photo.metadata.focal_px);
  }
  Camera camera = GuessedCamera(LensOf(options), photos.front(),
                                focals.empty() ? std::nullopt : std::optional(Median(focals)));
  std::ranges::copy(options.camera_parameters, camera.parameters.begin());
  camera.has_focal_prior |= !options.camera_parameters.empty();
  return camera;
}

}  // namespace

void ValidateCameraParameters(const PhotoOptions& options) {
  if (options.camera_parameters.empty()) return;
  CheckCameraParameters(options.camera_parameters, LensOf(options));
}

void RequireSharable(const PhotoNote& first, const PhotoNote& other, const PhotoOptions& options) {
  if (!IsSingle(options)) return;
  Require(first.width == other.width && first.height == other.height,
          "{} is {}x{} and {} is {}x{}, so one camera cannot describe both; let each size have its "
          "own, or leave one size out",
          first.name, first.width, first.height, other.name, other.width, other.height);
  if (options.camera_parameters.empty()) return;
  CheckCalibration(SingleCamera({&other, 1}, options), other.name);
}

MapperOptions MapperOptionsFor(const PhotoOptions& options) {
  const bool is_calibrated = !options.camera_parameters.empty();
  return {.seed = options.seed,
          .refine_principal_point = !is_calibrated,
          .split_cameras = !IsSingle(options),
          .choose_lenses = !options.lens && !is_calibrated,
          .orient = options.orient};
}

Capture GuessCameras(std::span<const PhotoNote> photos, const PhotoOptions& options) {
  Capture capture;
  if (IsSingle(options)) capture.cameras.push_back(SingleCamera(photos, options));
  std::map<std::tuple<std::string, std::string, int, int, std::optional<double>, bool>, int>
      cameras;
  for (const PhotoNote& photo : photos) {
    capture.images.push_back({.name = photo.name, .metadata = photo.metadata});
    if (IsSingle(options)) continue;
    const PhotoMetadata& metadata = photo.metadata;
    const auto [entry, is_new] =
        cameras.try_emplace({metadata.make, metadata.model, photo.width, photo.height,
                             metadata.focal_px, metadata.is_panorama},
                            static_cast<int>(cameras.size()));
    if (is_new) capture.cameras.push_back(GuessedCamera(LensOf(options), photo, metadata.focal_px));
    capture.images.back().camera = entry->second;
  }
  return capture;
}

}  // namespace rayweld
