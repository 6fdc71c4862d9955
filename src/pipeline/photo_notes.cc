#include "pipeline/photo_notes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "image/orientation.h"
#include "math/lens.h"

namespace rayweld {
namespace {

Camera Mirrored(Camera camera) {
  if (!HasTwoFocalLengths(camera.lens)) {
    const Intrinsics<double> k = ToIntrinsics(camera);
    camera.lens = camera.lens == Lens::kSimplePinhole ? Lens::kPinhole : Lens::kOpenCv;
    camera.parameters = {k.fx, k.fy, k.cx, k.cy, k.k1, k.k2};
  }
  camera.parameters[0] = -camera.parameters[0];
  camera.parameters[2] = camera.width - 1 - camera.parameters[2];
  return camera;
}

}  // namespace

// With D(d) the mean squared difference of pixels d apart, it is (D(2) - D(1)) / (D(8) - D(4)).
// Contrast cancels in the ratio, and noise, which adds the same to each D, in the differences.
std::optional<float> Sharpness(const HostImage& image) {
  constexpr int kSamples = 8192;
  constexpr double kLeastContrast = 2.0 * kSamples;
  const ImageView view = image.view();
  const int unit = std::max(1, (std::max(view.width, view.height) + 500) / 1000);
  const int margin = 8 * unit;
  if (std::min(view.width, view.height) <= 2 * margin) return std::nullopt;
  const std::ptrdiff_t right = BytesPerPixel(view.format);
  const std::array steps{right, view.pitch_bytes, view.pitch_bytes + right,
                         view.pitch_bytes - right};
  std::array<double, steps.size()> fine{};
  std::array<double, steps.size()> coarse{};
  for (int i = 0; i < kSamples; ++i) {
    // A Fibonacci lattice. On a square grid, an edge along the rows would be seen by all or none.
    const double turns = i * std::numbers::phi;
    const auto x = static_cast<int>((turns - std::floor(turns)) * (view.width - 2 * margin));
    const int y = i * (view.height - 2 * margin) / kSamples;
    const std::uint8_t* green = view.row(margin + y) + (margin + x) * right + right / 2;
    for (std::size_t way = 0; way < steps.size(); ++way) {
      const auto squared = [&](int d) { return Square(green[d * unit * steps[way]] - green[0]); };
      fine[way] += squared(2) - squared(1);
      coarse[way] += squared(8) - squared(4);
    }
  }
  std::optional<float> least;
  for (std::size_t way = 0; way < steps.size(); ++way) {
    if (coarse[way] < kLeastContrast) continue;
    const auto ratio = static_cast<float>(fine[way] / coarse[way]);
    least = std::min(least.value_or(ratio), ratio);
  }
  return least;
}

PhotoNote TakeNote(const Photo& photo, std::size_t photo_count) {
  const int side = photo_count <= 250 ? 192 : (photo_count <= 900 ? 96 : 56);
  return {.width = photo.image.width,
          .height = photo.image.height,
          .metadata = photo.metadata,
          .thumbnail_jpeg = ThumbnailJpeg(photo, side)};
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
