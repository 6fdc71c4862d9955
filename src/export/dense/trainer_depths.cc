#include "export/dense/trainer_depths.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>
#include <set>

#include "codecs/codecs.h"
#include "formats/binary_writer.h"
#include "math/matrix.h"

namespace rayweld {
namespace {

/// Both trainers enlarge a map to their image, and a patch is far wider than this many pixels.
constexpr int kTrainerStride = 2;

std::string StemOf(const View& view) {
  return std::filesystem::path(view.name).replace_extension();
}
std::string NpyName(const View& view) { return "depths_npy/" + StemOf(view) + ".npy"; }
std::string InverseName(const View& view) { return "depths/" + StemOf(view) + ".png"; }

/// In thousandths, which is nerfstudio's default.
std::string EncodeNpy(std::span<const float> depths, int width, int height) {
  constexpr std::uint16_t kHeaderBytes = 118;
  std::string bytes("\x93NUMPY\1\0", 8);
  AppendBinary(bytes, kHeaderBytes);
  bytes += fmt::format(
      "{:<{}}\n",
      fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {})}}", height, width),
      kHeaderBytes - 1);
  for (const float depth : depths) AppendBinary(bytes, 1000 * depth);
  return bytes;
}

/// gaussian-splatting takes a hole for something infinitely far, which only the sky is. Others get
/// the further of the depths above and below them.
void FillBelowSky(std::span<float> depths, int width, int height) {
  for (int x = 0; x < width; ++x) {
    float above = 0;
    for (int y = 0, first = 0; y <= height; ++y) {
      const float below = y < height ? depths[y * width + x] : 0;
      if (y < height && below == 0) continue;
      // A hole at the top is sky, unless it is only the margin that no other view has.
      const bool is_sky = above == 0 && y > height / 10;
      for (; first < y && !is_sky; ++first) depths[first * width + x] = std::max(above, below);
      first = y + 1;
      above = below;
    }
  }
}

}  // namespace

PointCloud ThinCloud(const PointCloud& cloud, std::size_t count) {
  const std::size_t all = cloud.points.size();
  PointCloud thin{cloud.origin, std::vector<DensePoint>(std::min(count, all))};
  for (std::size_t i = 0; DensePoint& point : thin.points) {
    // A place of its own within each stride, or the rows of pixels would show as stripes.
    const double place =
        static_cast<double>(i) + std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
    const double stride = static_cast<double>(all) / static_cast<double>(thin.points.size());
    point = cloud.points[std::min(all - 1, static_cast<std::size_t>(place * stride))];
    point.size *= static_cast<float>(std::sqrt(stride));
    ++i;
  }
  return thin;
}

bool TrainerDepths::Suits(const Model& model) {
  std::set<std::string> stems;
  return std::ranges::all_of(model.views,
                             [&](const View& view) { return stems.insert(StemOf(view)).second; });
}

TrainerDepths::TrainerDepths(const Model& model, StagedFolder& out)
    : model_(model),
      stage_(out.Stage("transforms.json").parent_path()),
      scales_(model.views.size()) {
  for (const View& view : model.views) {
    out.Stage(NpyName(view));
    out.Stage(InverseName(view));
  }
}

void TrainerDepths::Write(int view, std::span<const float> depths) {
  const View& own = model_.views[view];
  const Camera& camera = model_.cameras[own.camera];
  const int width = DivideUp(camera.width, kTrainerStride);
  const int height = DivideUp(camera.height, kTrainerStride);
  std::vector<float> small;
  for (int y = 0; y < camera.height; y += kTrainerStride) {
    for (int x = 0; x < camera.width; x += kTrainerStride)
      small.push_back(depths[y * camera.width + x]);
  }
  WriteWholeFile(stage_ / NpyName(own), EncodeNpy(small, width, height));

  FillBelowSky(small, width, height);
  std::vector<float> known;
  for (std::size_t i = 0; i < small.size(); i += 17) {
    if (small[i] > 0) known.push_back(small[i]);
  }
  // White is at a fixed share of the usual depth, since a view whose scale is unusual is not used.
  constexpr double kNearest = 1.0 / 16;
  std::ranges::sort(known);
  scales_[view] = known.empty() ? 0 : 1 / (kNearest * known[known.size() / 2]);
  std::vector<std::uint16_t> levels(small.size());
  for (std::size_t i = 0; i < small.size() && !known.empty(); ++i) {
    if (small[i] > 0)
      levels[i] =
          static_cast<std::uint16_t>(std::min(65536 / (scales_[view] * small[i]) + 0.5, 65535.0));
  }
  WriteWholeFile(stage_ / InverseName(own),
                 EncodePng(PackedView(levels.data(), width, height, PixelFormat::kGrey16)));
}

void TrainerDepths::Finish(const PointCloud& cloud, WorldUp up) const {
  constexpr std::size_t kFirstSplats = 200'000;  // Trainers add their own, up to a few million.
  nlohmann::json parameters;
  for (int i = 0; const View& view : model_.views)
    parameters[StemOf(view)] = {{"scale", scales_[i++]}, {"offset", 0.0}};
  WriteWholeFile(stage_ / "sparse/0/depth_params.json", parameters.dump(1) + '\n');
  PointCloud thin = ThinCloud(cloud, kFirstSplats);
  WriteCloud(stage_ / "sparse/0/points3D.ply", thin);

  const Mat3d turn = NerfFromWorld(up);
  thin.origin = (turn * Vec3d{thin.origin}).entries;
  for (DensePoint& point : thin.points) {
    point.position = (Cast<float>(turn) * Vec3f{point.position}).entries;
    point.normal = (Cast<float>(turn) * Vec3f{point.normal}).entries;
  }
  WriteCloud(stage_ / "sparse_pc.ply", thin);
  WriteWholeFile(stage_ / "transforms.json", TransformsText(stage_, model_, up, NpyName));
}

}  // namespace rayweld
