#include "geometry/triangulate.h"

#include <gtest/gtest.h>

#include <vector>

namespace rayweld {
namespace {

class TriangulateTest : public testing::Test {
 protected:
  TriangulateTest() {
    for (int i = 0; i < 10; ++i) {
      cameras_.emplace_back(Rigid3d{.translation = {-0.3 * i, 0, 0}},
                            Intrinsics<double>{.fx = 1000, .fy = 1000, .k1 = -0.1});
    }
  }

  std::vector<Sighting> See(const Vec3d& point, int count) const {
    std::vector<Sighting> sightings;
    for (int i = 0; i < count; ++i) {
      const PlacedCamera& camera = cameras_[i];
      sightings.emplace_back(camera, Project(camera.intrinsics, camera.camera_from_world * point));
    }
    return sightings;
  }

 private:
  std::vector<PlacedCamera> cameras_;
};

TEST_F(TriangulateTest, LeavesOutAWrongSighting) {
  const Vec3d truth{1, 0.5, 6};
  for (const int count : {3, 10}) {
    std::vector<Sighting> sightings = See(truth, count);
    sightings[1] = See({2, -1, 5}, count)[1];
    EXPECT_LT(Norm(TriangulateRobustly(sightings, 1, Radians(1)).value_or(Vec3d{}) - truth), 1e-9);
    for (int i = 0; i < count; ++i) EXPECT_EQ(sightings[i].is_inlier, i != 1);
  }
}

TEST_F(TriangulateTest, RefusesPointsBehindOrTooFar) {
  for (const Vec3d& point : {Vec3d{1, 0.5, -6}, Vec3d{1, 0.5, 600}}) {
    std::vector<Sighting> sightings = See(point, 4);
    EXPECT_FALSE(TriangulateRobustly(sightings, 1, Radians(1)).has_value());
  }
}

}  // namespace
}  // namespace rayweld
