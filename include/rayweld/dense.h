// Multi-view stereo: a depth map for each view, and one cloud from them all. See docs/dense.md.
//
// These calls take a model of pinhole cameras, as from UndistortPhotos, and one image of its
// camera's size for each view, on the host or the device. The model need have no points.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "rayweld/context.h"
#include "rayweld/image.h"
#include "rayweld/model.h"

namespace rayweld {

/// Borrows a view's maps. Both are 0 where its depth is not known.
struct DepthView {
  ImageView depths;   ///< kGreyFloat: z in the camera's frame.
  ImageView normals;  ///< kRgbFloat: unit vectors in that frame, which face the camera.
};

/// Owns them, on the context's device.
struct DepthMap {
  Image depths;
  Image normals;

  DepthView view() const { return {depths.view(), normals.view()}; }
};

struct DepthOptions {
  std::uint64_t seed = 0;        ///< Same seed and device, same answer.
  std::vector<ImageView> masks;  ///< None, or a kGrey8 one for each view. Black gets no depth.
};

/// Throws kInvalidArgument if no two views see one place from different positions.
std::vector<DepthMap> EstimateDepthMaps(Context& context, const Model& model,
                                        std::span<const ImageView> images,
                                        const DepthOptions& options = {});

struct DensePoint {
  std::array<float, 3> position{};
  std::array<float, 3> normal{};  ///< It faces the cameras.
  float size = 0;                 ///< The side of a pixel on the surface, or more if it is noisy.
  std::array<std::uint8_t, 3> colour{};
  std::uint8_t views = 0;  ///< How many agree on it.
};

struct PointCloud {
  /// Add it to a position to get the model's frame. It is zero unless floats would be too coarse.
  std::array<double, 3> origin{};
  std::vector<DensePoint> points;
};

/// The points that three views agree on, or two where no more overlap.
PointCloud FuseDepthMaps(Context& context, const Model& model, std::span<const ImageView> images,
                         std::span<const DepthView> maps);

/// Binary, with x y z, nx ny nz and red green blue, as COLMAP's fused.ply has.
void WriteCloud(const std::filesystem::path& path, const PointCloud& cloud);

/// Reads a binary PLY file with normals. The points' sizes come from their spacing.
PointCloud ReadCloud(const std::filesystem::path& path);

}  // namespace rayweld
