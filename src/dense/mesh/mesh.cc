#include "rayweld/mesh.h"

#include <meshoptimizer.h>

#include <algorithm>
#include <limits>

#include "base/require.h"
#include "dense/mesh/contour.h"
#include "runtime/backend.h"
#include "runtime/host/disjoint_sets.h"

namespace rayweld {
namespace {

/// A crumb is a part that is small by itself, about 50 pixels a side, and beside the largest.
void DropCrumbs(Mesh& mesh) {
  constexpr int kCrumbTriangles = 800;
  constexpr int kCrumbsInLargest = 20;
  DisjointSets parts(static_cast<int>(mesh.vertices.size()));
  for (const auto [a, b, c] : mesh.triangles) {
    parts.Join(a, b);
    parts.Join(a, c);
  }
  std::vector<int> sizes(mesh.vertices.size() + 1);
  for (const Triangle& triangle : mesh.triangles) ++sizes[parts.Find(triangle[0])];
  const int least = std::min(kCrumbTriangles, std::ranges::max(sizes) / kCrumbsInLargest);
  std::erase_if(mesh.triangles,
                [&](const Triangle& triangle) { return sizes[parts.Find(triangle[0])] < least; });
}

/// By quadric errors (Garland and Heckbert, 1997). Those stop short where the mesh has too many
/// holes, and clustering then does the rest.
void Simplify(int most_triangles, Mesh& mesh) {
  constexpr float kAnyError = std::numeric_limits<float>::max();
  const std::size_t wanted = std::size_t{3} * most_triangles;
  for (const bool keeps_topology : {true, false}) {
    if (std::ssize(mesh.triangles) <= most_triangles) return;
    std::vector<Triangle> fewer(mesh.triangles.size());
    const std::uint32_t* indices = mesh.triangles.front().data();
    const float* positions = mesh.vertices.front().data();
    constexpr std::size_t kStride = sizeof(mesh.vertices.front());
    const std::size_t count =
        keeps_topology
            ? meshopt_simplify(fewer.front().data(), indices, 3 * fewer.size(), positions,
                               mesh.vertices.size(), kStride, wanted, kAnyError, 0, nullptr)
            : meshopt_simplifySloppy(fewer.front().data(), indices, 3 * fewer.size(), positions,
                                     mesh.vertices.size(), kStride, wanted, 1, nullptr);
    fewer.resize(count / 3);
    mesh.triangles = std::move(fewer);
  }
}

void DropUnusedVertices(Mesh& mesh) {
  constexpr std::uint32_t kUnused = std::numeric_limits<std::uint32_t>::max();
  std::vector<std::uint32_t> numbers(mesh.vertices.size(), kUnused);
  const auto vertices = std::exchange(mesh.vertices, {});
  const auto colours = std::exchange(mesh.colours, {});
  for (Triangle& triangle : mesh.triangles) {
    for (std::uint32_t& vertex : triangle) {
      if (numbers[vertex] == kUnused) {
        numbers[vertex] = mesh.vertices.size();
        mesh.vertices.push_back(vertices[vertex]);
        mesh.colours.push_back(colours[vertex]);
      }
      vertex = numbers[vertex];
    }
  }
}

}  // namespace

Mesh MeshCloud(Context& context, const PointCloud& cloud, const MeshOptions& options) {
  Require(options.max_triangles.value_or(1) > 0, "max_triangles is {}; pass 1 or more",
          options.max_triangles.value_or(1));
  Require(cloud.points.size() <= std::numeric_limits<int>::max(),
          "the cloud has {} points, which is too many for one mesh; lower the size of the photos",
          cloud.points.size());
  Backend& backend = context.backend();
  backend.Report({"mesh", 0, 3});
  const dense::DistanceField field(backend.cpu(), cloud);
  backend.Report({"mesh", 1, 3});
  Mesh mesh = dense::Contour(backend.cpu(), field);
  mesh.origin = cloud.origin;
  backend.Report({"mesh", 2, 3});
  DropCrumbs(mesh);
  if (options.max_triangles) Simplify(*options.max_triangles, mesh);
  DropUnusedVertices(mesh);
  return mesh;
}

}  // namespace rayweld
