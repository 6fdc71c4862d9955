// From a dense cloud to a textured surface; see docs/dense.md. These calls work on the host.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "rayweld/dense.h"

namespace rayweld {

using Triangle = std::array<std::uint32_t, 3>;  ///< Anticlockwise, as the cameras saw it.

struct Mesh {
  std::array<double, 3> origin{};  ///< As in PointCloud.
  std::vector<std::array<float, 3>> vertices;
  std::vector<std::array<std::uint8_t, 3>> colours;  ///< One for each vertex.
  std::vector<Triangle> triangles;
};

struct MeshOptions {
  std::optional<int> max_triangles;
};

/// The surface through the points, with triangles of two or three times their size. It is open
/// where there are none.
Mesh MeshCloud(Context& context, const PointCloud& cloud, const MeshOptions& options = {});

/// The triangles that share one picture.
struct TexturePage {
  HostImage atlas;  ///< kRgb24.
  std::vector<std::array<float, 3>> vertices;
  std::vector<std::array<float, 2>> texture_coordinates;  ///< 0 to 1, from the top-left corner.
  std::vector<Triangle> triangles;
};

struct TexturedMesh {
  std::array<double, 3> origin{};
  std::array<double, 3> up{0, 1, 0};  ///< Against gravity, in the model's frame.
  std::vector<TexturePage> pages;
};

/// Paints each triangle from a view that sees it well, and levels the seams. `images` are as in
/// dense.h, and `masks` as in DepthOptions.
TexturedMesh TextureMesh(Context& context, const Mesh& mesh, const Model& model,
                         std::span<const ImageView> images, std::span<const ImageView> masks = {});

/// A binary PLY file, with the vertices' colours.
void WriteMesh(const std::filesystem::path& path, const Mesh& mesh);

/// Binary glTF. The vertices keep their numbers, and their node turns `up` to +y.
void WriteGlb(const std::filesystem::path& path, const TexturedMesh& mesh);

}  // namespace rayweld
