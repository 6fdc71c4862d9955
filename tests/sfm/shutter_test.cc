#include "rayweld/pose_error.h"
#include "sfm/hall.h"
#include "support/backend_test.h"

namespace rayweld {
namespace {

using ShutterTest = BackendTest;
RAYWELD_ON_EVERY_BACKEND(ShutterTest);

constexpr MapperOptions kRolling{.refine_principal_point = false, .rolling_shutter = true};

Camera Rolling(int width, int height, const std::array<double, 2>& readout_s) {
  Camera camera = CentredCamera(Lens::kSimpleRadial, width, height, 690);
  camera.readout_s = readout_s;
  return camera;
}

double MedianErrorDeg(const Mapping& mapping, const Hall& hall) {
  const std::vector<double> errors = ComparePoses(mapping.models.at(0), hall.truth).pair_errors_deg;
  return errors.at(errors.size() / 2);
}

TEST_P(ShutterTest, EstimatesTheReadoutAndItsDirection) {
  for (const Camera& camera : {Rolling(800, 600, {0, 0.05}), Rolling(600, 800, {-0.05, 0})}) {
    const Hall hall({.cameras_from_rig = {Rigid3d()}, .cameras = {camera}, .frames = 14});
    const Mapping mapping = hall.Map(context(), kRolling);
    const Model& model = mapping.models.at(0);
    EXPECT_FALSE(model.has_assumed_readout);
    EXPECT_THAT(model.cameras[0].readout_s,
                testing::Pointwise(testing::DoubleNear(0.005), camera.readout_s));
    EXPECT_LT(MedianErrorDeg(mapping, hall), MedianErrorDeg(hall.Map(context()), hall) / 2);
    // Turned into the camera's axes, which do not depend on the model's.
    const auto spin = [](const View& view) {
      return ToRigid(view.camera_from_world).rotation * Vec3d{view.velocity.value().angular_rad_s};
    };
    EXPECT_LT(Norm(spin(model.views[6]) - spin(hall.truth.views[6])),
              0.2 * Norm(spin(hall.truth.views[6])));
  }
}

TEST_P(ShutterTest, SaysThatItAssumedTheReadoutWithoutTimes) {
  Hall hall({.cameras_from_rig = {Rigid3d()}, .cameras = {Rolling(800, 600, {0, 0.05})}});
  for (MapperImage& image : hall.capture.images) image.metadata.taken_s.reset();
  EXPECT_TRUE(hall.Map(context(), kRolling).models.at(0).has_assumed_readout);
  hall.capture.cameras[0].readout_s = {0, 0.05};
  const Model given = hall.Map(context(), kRolling).models.at(0);
  EXPECT_FALSE(given.has_assumed_readout);
  EXPECT_EQ(given.cameras[0].readout_s[1], 0.05);
}

TEST_P(ShutterTest, TheCamerasOfARigEachHaveTheirOwnReadout) {
  Hall hall({.cameras_from_rig = {Rigid3d(), StandingAt({0.2, 0, 0}, {0, 0, 0.5})},
             .cameras = {Rolling(800, 600, {0, 0.05}), Rolling(800, 600, {0, 0.025})}});
  hall.GiveThePoses();
  const Mapping mapping = hall.Map(context(), kRolling);
  const Model& model = mapping.models.at(0);
  EXPECT_THAT(model.frames, testing::SizeIs(12));
  EXPECT_NEAR(model.cameras.at(0).readout_s[1], 0.05, 0.015);
  EXPECT_NEAR(model.cameras.at(0).readout_s[1] - model.cameras.at(1).readout_s[1], 0.025, 0.005);
  EXPECT_NEAR(hall.ScaleOf(model), 1, 0.01);
}

TEST_P(ShutterTest, LeavesAGlobalShutterAlone) {
  const Hall hall({.cameras_from_rig = {Rigid3d()}});
  const Model with = hall.Map(context(), kRolling).models.at(0);
  const Model without = hall.Map(context()).models.at(0);
  EXPECT_FALSE(with.views[3].velocity.has_value());
  EXPECT_EQ(with.views[3].camera_from_world.translation,
            without.views[3].camera_from_world.translation);
}

}  // namespace
}  // namespace rayweld
