// Dense clouds and meshes as PLY.
#include "formats/surface_files.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/require.h"
#include "rayweld/files.h"
#include "runtime/host/array.h"

namespace rayweld {
namespace {

using Origin = std::array<double, 3>;

/// Records of a known size in all.
class PlyWriter {
 public:
  /// `rest` is the header after the position. A far origin makes the positions doubles.
  PlyWriter(const Origin& origin, std::size_t vertices, std::string_view rest,
            std::size_t rest_bytes)
      : origin_(origin), has_doubles_(origin != Origin{}) {
    const std::string header = fmt::format(
        "ply\nformat binary_little_endian 1.0\nelement vertex {0}\nproperty {1} x\nproperty {1} y\n"
        "property {1} z\n{2}end_header\n",
        vertices, has_doubles_ ? "double" : "float", rest);
    bytes_.resize(header.size() + vertices * (has_doubles_ ? 24 : 12) + rest_bytes);
    next_ = std::ranges::copy(header, bytes_.data()).out;
  }

  template <class T>
  void Add(const T& value) {
    std::memcpy(next_, &value, sizeof value);
    next_ += sizeof value;
  }
  void AddPosition(const std::array<float, 3>& p) {
    has_doubles_ ? Add(Origin{origin_[0] + p[0], origin_[1] + p[1], origin_[2] + p[2]}) : Add(p);
  }
  void Save(const std::filesystem::path& path) const {
    WriteWholeFile(path, {bytes_.data(), bytes_.size()});
  }

 private:
  Origin origin_;
  bool has_doubles_;
  HostArray<char> bytes_;
  char* next_ = nullptr;
};

constexpr std::string_view kPlyColours =
    "property uchar red\nproperty uchar green\nproperty uchar blue\n";

}  // namespace

void RequireSound(const Mesh& mesh) {
  Require(mesh.colours.size() == mesh.vertices.size(),
          "the mesh has {} colours for {} vertices; pass one for each", mesh.colours.size(),
          mesh.vertices.size());
  Require(mesh.triangles.size() <= std::numeric_limits<int>::max() / 3,
          "the mesh has {} triangles; simplify it", mesh.triangles.size());
  const auto is_finite = [](const auto& p) { return std::isfinite(p[0] + p[1] + p[2]); };
  Require(std::ranges::all_of(mesh.vertices, is_finite),
          "a vertex of the mesh is not finite; leave it out");
  const auto wrong = std::ranges::find_if(mesh.triangles, [&](const Triangle& triangle) {
    return std::ranges::max(triangle) >= mesh.vertices.size();
  });
  Require(wrong == mesh.triangles.end(),
          "triangle {} names a vertex past the mesh's {}; count from 0",
          wrong - mesh.triangles.begin(), mesh.vertices.size());
}

void WriteCloud(const std::filesystem::path& path, const PointCloud& cloud) {
  PlyWriter ply(
      cloud.origin, cloud.points.size(),
      fmt::format("property float nx\nproperty float ny\nproperty float nz\n{}", kPlyColours),
      15 * cloud.points.size());
  for (const DensePoint& point : cloud.points) {
    ply.AddPosition(point.position);
    ply.Add(point.normal);
    ply.Add(point.colour);
  }
  ply.Save(path);
}

void WriteMesh(const std::filesystem::path& path, const Mesh& mesh) {
  RequireSound(mesh);
  PlyWriter ply(mesh.origin, mesh.vertices.size(),
                fmt::format("{}element face {}\nproperty list uchar int vertex_indices\n",
                            kPlyColours, mesh.triangles.size()),
                3 * mesh.vertices.size() + 13 * mesh.triangles.size());
  for (std::size_t i = 0; i < mesh.vertices.size(); ++i) {
    ply.AddPosition(mesh.vertices[i]);
    ply.Add(mesh.colours[i]);
  }
  for (const Triangle& triangle : mesh.triangles) {
    ply.Add(std::uint8_t{3});
    ply.Add(triangle);
  }
  ply.Save(path);
}

}  // namespace rayweld
