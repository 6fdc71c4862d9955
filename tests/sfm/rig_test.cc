#include <numbers>

#include "rayweld/pose_error.h"
#include "sfm/hall.h"
#include "support/backend_test.h"

namespace rayweld {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

using RigTest = BackendTest;
RAYWELD_ON_EVERY_BACKEND(RigTest);

Rigid3d Beside() { return StandingAt({0.2, 0.01, 0}, {0.01, -0.03, 0.02}); }
Rigid3d Behind() { return StandingAt({0.1, -0.1, -0.6}, {0, std::numbers::pi - 0.1, 0}); }

auto HasRigWarning(const std::string& text) {
  return Contains(AllOf(Field(&Warning::code, WarningCode::kRigMisfit),
                        Field(&Warning::message, HasSubstr(text))));
}

/// One sound model of every image. The noise is 0.025° a ray, and 90% of the pairs stay within
/// 0.5°.
const Model& Whole(const Mapping& mapping, const Hall& hall) {
  EXPECT_THAT(mapping.models, SizeIs(1));
  const Model& model = mapping.models.at(0);
  EXPECT_THAT(model.views, SizeIs(hall.truth.views.size()));
  const std::vector<double> errors = ComparePoses(model, hall.truth).pair_errors_deg;
  EXPECT_LT(errors.at(errors.size() * 9 / 10), 0.5);
  return model;
}

const Pose& SecondMount(const Model& model) {
  return model.rigs.at(0).cameras.at(1).camera_from_rig;
}

double TurnErrorDeg(const Model& model, const Rigid3d& truth) {
  return Degrees(RotationAngle(ToRigid(SecondMount(model)).rotation * Transpose(truth.rotation)));
}

TEST_P(RigTest, AStereoRigGivesMetresAndPlacesABlankPhoto) {
  Hall hall({.cameras_from_rig = {Rigid3d(), Beside()},
             .lag = [](int frame, int camera) -> std::optional<double> {
               if (frame == 3 && camera == 0) return std::nullopt;
               return frame == 7 && camera == 1 ? NAN : 0;
             }});
  hall.GiveThePoses();
  const Mapping mapping = hall.Map(context());
  const Model& model = Whole(mapping, hall);
  EXPECT_THAT(mapping.warnings, IsEmpty());
  EXPECT_TRUE(model.is_in_metres);
  EXPECT_NEAR(hall.ScaleOf(model), 1, 0.005);
  EXPECT_THAT(model.frames, SizeIs(12));
  EXPECT_EQ(SecondMount(model).translation, Beside().translation.entries);
}

TEST_P(RigTest, EstimatesARigOfWhichOnlyTheBaselineIsKnown) {
  Hall hall({.cameras_from_rig = {Rigid3d(), Beside()}});
  EXPECT_FALSE(hall.Map(context()).models.at(0).is_in_metres);
  hall.capture.rigs[0].cameras[1].baseline_m = Norm(Beside().translation);
  const Mapping mapping = hall.Map(context());
  const Model& model = Whole(mapping, hall);
  EXPECT_THAT(mapping.warnings, IsEmpty());
  EXPECT_NEAR(hall.ScaleOf(model), 1, 0.01);
  EXPECT_LT(TurnErrorDeg(model, Beside()), 0.05);
}

TEST_P(RigTest, JoinsCamerasThatNeverOverlap) {
  Hall hall({.cameras_from_rig = {Rigid3d(), Behind()}});
  const Mapping estimated = hall.Map(context());
  EXPECT_LT(TurnErrorDeg(Whole(estimated, hall), Behind()), 0.1);
  EXPECT_THAT(estimated.warnings, IsEmpty());
  hall.GiveThePoses();
  const Mapping given = hall.Map(context());
  EXPECT_NEAR(hall.ScaleOf(Whole(given, hall)), 1, 0.02);
  EXPECT_THAT(given.warnings, IsEmpty());
}

TEST_P(RigTest, JoinsTwoFisheyesBackToBack) {
  const Camera fisheye = CentredCamera(Lens::kOpenCvFisheye, 1000, 1000, 280);
  const Rigid3d back = StandingAt({0, 0, -0.03}, {0, std::numbers::pi - 0.01, 0});
  const Hall hall({.cameras_from_rig = {Rigid3d(), back}, .cameras = {fisheye, fisheye}});
  const Mapping mapping = hall.Map(context());
  EXPECT_LT(TurnErrorDeg(Whole(mapping, hall), back), 0.1);
  EXPECT_THAT(mapping.warnings, IsEmpty());
}

TEST_P(RigTest, ACarShowsItsCamerasRotationsButNotTheirHeights) {
  const auto drive = [](double t) {
    return StandingAt({t - 1.5, 0, 0.4 * std::sin(1.5 * t)}, {0, 0.3 * std::cos(1.5 * t), 0});
  };
  const Hall hall({.cameras_from_rig = {Rigid3d(), Behind()}, .path = drive});
  const Mapping mapping = hall.Map(context());
  ASSERT_THAT(mapping.models, SizeIs(1));
  EXPECT_LT(TurnErrorDeg(mapping.models[0], Behind()), 0.3);
  EXPECT_THAT(mapping.warnings, HasRigWarning("turned too little"));
}

TEST_P(RigTest, AStraightLineShowsNeitherTheRigNorTheScale) {
  Hall hall({.cameras_from_rig = {Rigid3d(), Behind()},
             .path = [](double t) { return StandingAt({t - 1.5, 0, 0}, {}); }});
  const Mapping unknown = hall.Map(context());
  EXPECT_THAT(unknown.models, SizeIs(2));
  EXPECT_THAT(unknown.warnings, HasRigWarning("in a model apart"));
  hall.GiveThePoses();
  const Mapping given = hall.Map(context());
  ASSERT_THAT(given.models, SizeIs(1));
  EXPECT_FALSE(given.models[0].is_in_metres);
  EXPECT_THAT(given.warnings, HasRigWarning("not in metres"));
}

TEST_P(RigTest, AnInvertedPoseIsNamedAndEstimated) {
  Hall hall({.cameras_from_rig = {Rigid3d(), Beside()}});
  hall.capture.rigs[0].cameras[1].camera_from_rig = ToPose(Inverse(Beside()));
  const Mapping mapping = hall.Map(context());
  EXPECT_THAT(mapping.warnings, HasRigWarning("its inverse fits"));
  EXPECT_NEAR(hall.ScaleOf(Whole(mapping, hall)), 1, 0.01);
}

TEST_P(RigTest, APoseThatIsADegreeOffIsRefined) {
  Hall hall({.cameras_from_rig = {Rigid3d(), Beside()}});
  hall.capture.rigs[0].cameras[1].camera_from_rig =
      ToPose(StandingAt({}, {Radians(1), 0, 0}) * Beside());
  const Mapping mapping = hall.Map(context());
  EXPECT_THAT(mapping.warnings, HasRigWarning("do not quite fit"));
  EXPECT_LT(TurnErrorDeg(Whole(mapping, hall), Beside()), 0.05);
}

TEST_P(RigTest, PhotosThatAreOutOfStepAreNamedAndPlacedAlone) {
  const auto late_from = [](int first, int last) {
    Hall hall({.cameras_from_rig = {Rigid3d(), Beside()}, .lag = [=](int frame, int camera) {
                 return camera == 1 && frame >= first && frame <= last ? 1.0 + frame % 2 : 0.0;
               }});
    hall.GiveThePoses();
    return hall;
  };
  const Hall once = late_from(5, 5);
  const Mapping mapping = once.Map(context());
  EXPECT_NEAR(once.ScaleOf(Whole(mapping, once)), 1, 0.005);
  ASSERT_THAT(mapping.warnings, SizeIs(1));
  EXPECT_THAT(mapping.warnings[0].images, ElementsAre(testing::EndsWith("/5")));

  const Hall often = late_from(3, 11);
  const Mapping loose = often.Map(context());
  EXPECT_THAT(Whole(loose, often).rigs, IsEmpty());
  EXPECT_FALSE(loose.models[0].is_in_metres);
  EXPECT_THAT(loose.warnings, HasRigWarning("do not move as one rig"));
}

TEST_P(RigTest, RefusesFramesThatDoNotFitTheRig) {
  Hall hall({.cameras_from_rig = {Rigid3d(), Beside()}, .frames = 2});
  hall.capture.images[1].frame = 0;
  EXPECT_THAT([&] { hall.Map(context()); },
              ThrowsError("0/1 has no frame of its camera's rig, or shares one"));
}

}  // namespace
}  // namespace rayweld
