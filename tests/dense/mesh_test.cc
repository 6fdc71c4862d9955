#include "rayweld/mesh.h"

#include <cmath>
#include <map>
#include <numbers>

#include "math/matrix.h"
#include "math/random.h"
#include "support/backend_test.h"

namespace rayweld {
namespace {

using std::numbers::pi;

/// A unit sphere above `lowest`, whose points are `size_at(z)` apart.
PointCloud Sphere(double lowest, const std::function<double(double)>& size_at) {
  PointCloud cloud;
  Random random(1);
  double next = 0;
  while (next < pi && std::cos(next) > lowest) {
    const double angle = next;
    const double size = size_at(std::cos(angle));
    next += size;
    const int count = 1 + static_cast<int>(2 * pi * std::sin(angle) / size);
    for (int i = 0; i < count; ++i) {
      const double turn = 2 * pi * i / count;
      const Vec3d normal{std::sin(angle) * std::cos(turn), std::sin(angle) * std::sin(turn),
                         std::cos(angle)};
      cloud.points.push_back({Cast<float>(normal * (1 + 0.2 * size * random.Normal())).entries,
                              Cast<float>(normal).entries,
                              static_cast<float>(size),
                              {200, 100, 50}});
    }
  }
  return cloud;
}

/// Positive if the triangles are anticlockwise from outside.
double Volume(const Mesh& mesh) {
  double sum = 0;
  for (const auto [a, b, c] : mesh.triangles)
    sum +=
        Dot(Vec3f{mesh.vertices[a]}, Cross(Vec3f{mesh.vertices[b]}, Vec3f{mesh.vertices[c]})) / 6;
  return sum;
}

/// Those that no triangle runs along the other way.
int OpenEdges(const Mesh& mesh) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, int> balance;
  for (const Triangle& triangle : mesh.triangles) {
    for (int i = 0; i < 3; ++i)
      balance[std::minmax(triangle[i], triangle[(i + 1) % 3])] +=
          triangle[i] < triangle[(i + 1) % 3] ? 1 : -1;
  }
  return static_cast<int>(
      std::ranges::count_if(balance, [](const auto& edge) { return edge.second != 0; }));
}

class MeshTest : public testing::Test {
 protected:
  Context context{{.device = Device::kCpu}};
};

TEST_F(MeshTest, ASphereIsClosedAcrossLevelsOfDetail) {
  const Mesh mesh =
      MeshCloud(context, Sphere(-1, [](double z) { return 0.012 * std::exp2(-1.5 * z); }));
  EXPECT_EQ(OpenEdges(mesh), 0);
  EXPECT_NEAR(Volume(mesh), 4 * pi / 3, 0.04);
  const auto near_pole = [&](float side) {
    return std::ranges::count_if(mesh.vertices,
                                 [&](const auto& vertex) { return side * vertex[2] > 0.8F; });
  };
  EXPECT_GT(near_pole(1), 10 * near_pole(-1));
  EXPECT_THAT(mesh.colours, testing::Each(testing::ElementsAre(200, 100, 50)));
}

TEST_F(MeshTest, ItEndsWithThePointsAndHasNoCrumbs) {
  PointCloud cloud = Sphere(0, [](double /*z*/) { return 0.01; });
  for (int i = 0; i < 100; ++i) {
    const int row = i / 10;
    cloud.points.push_back({{0.01F * (i % 10), 0.01F * row, -1}, {0, 0, 1}, 0.01F});
  }
  cloud.points.push_back({{NAN, 0, 0}, {0, 0, 1}, 0.01F});
  cloud.points.push_back({{1e30F, 0, 0}, {0, 0, 1}, 0.01F});
  const Mesh mesh = MeshCloud(context, cloud);
  EXPECT_NEAR(std::ranges::min(mesh.vertices, {}, [](const auto& vertex) { return vertex[2]; })[2],
              0, 0.04);
  EXPECT_NEAR(Volume(mesh), 2 * pi / 3, 0.06);
}

TEST_F(MeshTest, SimplifyingKeepsTheShape) {
  const Mesh mesh =
      MeshCloud(context, Sphere(-1, [](double /*z*/) { return 0.02; }), {.max_triangles = 2000});
  EXPECT_THAT(mesh.triangles.size(), testing::AllOf(testing::Gt(1900), testing::Le(2000)));
  EXPECT_LT(mesh.vertices.size(), 1010);
  EXPECT_NEAR(Volume(mesh), 4 * pi / 3, 0.08);
}

TEST_F(MeshTest, NoPointsGiveNoTriangles) {
  EXPECT_THAT(MeshCloud(context, {}).triangles, testing::IsEmpty());
}

}  // namespace
}  // namespace rayweld
