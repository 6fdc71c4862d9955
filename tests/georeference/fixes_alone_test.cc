#include "rayweld/georeference.h"

#include <cmath>

#include "math/random.h"
#include "math/rigid.h"
#include "support/backend_test.h"

namespace rayweld {
namespace {

using testing::HasSubstr;
using testing::Optional;

/// Cameras along a road of 400 m on the equator, in a frame that is turned, moved and in other
/// units. Fix i lies at `places[i]`, up to noise.
struct Walk {
  Walk(double sway_m, double noise_m) {
    // WGS84's lengths of a degree there.
    constexpr double kLatitudeM = 110'574.3;
    constexpr double kLongitudeM = 111'319.5;
    const Rigid3d model_from_map{RotationFromVector(Vec3d{1, -2, 0.5}), {3, 4, 5}};
    Random random(1);
    for (int i = 0; i < 41; ++i) {
      const Vec3d place = places.emplace_back(Vec3d{10.0 * i, sway_m * std::sin(i), 0});
      const Pose pose = ToPose({.translation = -(model_from_map * (place / 70))});
      model.views.push_back({.name = std::to_string(i), .camera_from_world = pose});
      fixes.emplace_back(GpsFix{(place[1] + noise_m * random.Normal()) / kLatitudeM,
                                (place[0] + noise_m * random.Normal()) / kLongitudeM,
                                noise_m * random.Normal()});
    }
  }

  std::vector<Vec3d> places;
  Model model;
  std::vector<std::optional<GpsFix>> fixes;
};

TEST(GeoreferenceTest, WithstandsFourWrongFixesInTen) {
  Walk walk(60, 2);
  for (int i = 0; i < 16; ++i) walk.fixes[i]->latitude_deg += 0.002;
  const Georeference fit = GeoreferenceModel(walk.model, walk.fixes, GpsFix{0, 0, 0});
  ASSERT_EQ(fit.failure, std::nullopt);
  EXPECT_THAT(fit.outliers, testing::SizeIs(16));
  EXPECT_NEAR(fit.residual_m, 2 * std::sqrt(3), 0.8);
  for (int i = 16; i < 41; ++i) {
    // 25 fixes average the noise down to under a metre in the middle.
    EXPECT_LT(Norm(Centre(ToRigid(walk.model.views[i].camera_from_world)) - walk.places[i]), 2.5);
  }
}

TEST(GeoreferenceTest, ADriftIsKeptAndShowsInTheUncertainty) {
  Walk steady(60, 4);
  Walk drifting(60, 0.5);
  for (int i = 0; i < 41; ++i) *drifting.fixes[i]->altitude_m += 10 * std::sin(i / 4.0);
  const Georeference noise = GeoreferenceModel(steady.model, steady.fixes);
  const Georeference drift = GeoreferenceModel(drifting.model, drifting.fixes);
  EXPECT_THAT(drift.outliers, testing::IsEmpty());
  EXPECT_NEAR(drift.residual_m, noise.residual_m, 1.5);
  // The roll, if the errors were known to be independent.
  const double least_deg = Degrees(4 / (60 / std::sqrt(2) * std::sqrt(41)));
  EXPECT_THAT(noise.uncertainty_deg / least_deg, testing::AllOf(testing::Gt(1), testing::Lt(2)));
  // The drift tilts the road along its length, where independent errors of its size hardly would.
  const auto height = [&](int i) {
    return Centre(ToRigid(drifting.model.views[i].camera_from_world))[2];
  };
  EXPECT_GT(2 * drift.uncertainty_deg, Degrees(std::abs(height(40) - height(0)) / 400));
  EXPECT_GT(drift.uncertainty_deg, 2 * Degrees(7 / (118 * std::sqrt(41))));
}

TEST(GeoreferenceTest, RefusesALineAndLeavesTheModel) {
  for (const auto& [sway_m, noise_m] : {std::pair(0.0, 0.0), {4.0, 5.0}}) {
    Walk walk(sway_m, noise_m);
    const Pose before = walk.model.views[0].camera_from_world;
    EXPECT_THAT(GeoreferenceModel(walk.model, walk.fixes).failure, Optional(HasSubstr("one line")));
    EXPECT_EQ(walk.model.views[0].camera_from_world.translation, before.translation);
  }
}

TEST(GeoreferenceTest, PreciseFixesNeedLessRoomToTheSide) {
  Walk walk(4, 0.02);
  EXPECT_EQ(GeoreferenceModel(walk.model, walk.fixes).failure, std::nullopt);
}

TEST(GeoreferenceTest, FixesWithoutAltitudesCountAsLevel) {
  Walk walk(60, 0);
  for (auto& fix : walk.fixes) fix->altitude_m.reset();
  const Georeference fit = GeoreferenceModel(walk.model, walk.fixes);
  EXPECT_EQ(fit.origin.altitude_m, std::nullopt);
  const auto centre = [&](int i) { return Centre(ToRigid(walk.model.views[i].camera_from_world)); };
  EXPECT_LT(Norm(centre(30) - centre(2) - (walk.places[30] - walk.places[2])), 0.05);
}

TEST(GeoreferenceTest, RefusesFixesThatAreAllNoise) {
  Walk walk(60, 1000);
  EXPECT_THAT(GeoreferenceModel(walk.model, walk.fixes).failure,
              Optional(HasSubstr("too close together")));
}

}  // namespace
}  // namespace rayweld
