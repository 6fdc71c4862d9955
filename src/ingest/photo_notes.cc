#include "ingest/photo_notes.h"

#include <algorithm>
#include <map>
#include <utility>

#include "codecs/thumbnail.h"
#include "image/orientation.h"
#include "math/lens_kinds.h"

namespace rayweld {
namespace {

Camera Mirrored(Camera camera) {
  camera = WithTwoFocalLengths(camera);
  camera.parameters[0] = -camera.parameters[0];
  camera.parameters[2] = camera.width - 1 - camera.parameters[2];
  return camera;
}

}  // namespace

int ThumbnailSide(std::size_t photo_count) {
  return photo_count <= 250 ? 192 : (photo_count <= 900 ? 96 : 56);
}

PhotoNote TakeNote(const Photo& photo, std::size_t photo_count) {
  return {.width = photo.image.width,
          .height = photo.image.height,
          .metadata = photo.metadata,
          .thumbnail_jpeg = ThumbnailJpeg(photo, ThumbnailSide(photo_count))};
}

void Unmirror(HostImage& image, int orientation) {
  if (Orientation{orientation}.mirrors()) image = Upright({std::move(image), {.orientation = 2}});
}

void RestoreMirrors(std::span<const PhotoNote> photos, Model& model) {
  const auto is_mirrored = [&](const View& view) {
    return Orientation{photos[view.id - 1].metadata.orientation}.mirrors();
  };
  if (std::ranges::none_of(model.views, is_mirrored)) return;
  const std::vector<Camera> cameras = std::exchange(model.cameras, {});
  std::map<std::pair<int, bool>, int> indices;
  for (View& view : model.views) {
    const Camera& camera = cameras[view.camera];
    const auto [entry, is_new] =
        indices.try_emplace({view.camera, is_mirrored(view)}, model.cameras.size());
    if (is_new) {
      model.cameras.push_back(is_mirrored(view) ? Mirrored(camera) : camera);
      model.cameras.back().id = model.cameras.size();
    }
    view.camera = entry->second;
    if (!is_mirrored(view)) continue;
    for (auto& [x, y] : view.pixels) x = camera.width - 1 - x;
  }
}

}  // namespace rayweld
