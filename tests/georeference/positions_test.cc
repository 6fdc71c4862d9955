#include <cmath>

#include "georeference/field.h"
#include "georeference/gps/position_fit.h"
#include "support/backend_test.h"

namespace rayweld {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;
using Positions = std::vector<std::optional<CameraPosition>>;

Positions Measured(const Model& truth, double noise_m, Random& random,
                   std::optional<double> stated_m = std::nullopt) {
  Positions positions;
  for (const View& view : truth.views) {
    positions.emplace_back(
        CameraPosition{(CentreOf(view) + noise_m * NormalVector(random)).entries});
    if (stated_m) positions.back()->deviation = {*stated_m, *stated_m, *stated_m};
  }
  return positions;
}

struct Trial {
  Georeference report;
  double error_deg;
  double scale_error;
};

/// Gravity is found wrong by the turn `gravity_error`.
Trial Fit(Model model, const Positions& positions, const Vec3d& gravity_error = {}) {
  const Similarity3d model_from_map = ModelFromMap();
  TransformModel(model, model_from_map.ToPublic());
  const Vec3d down =
      model_from_map.motion.rotation * RotationFromVector(gravity_error) * Vec3d{0, 0, -1};
  const PositionFit fit = FitToPositions(model, positions, {}, Gravity{down, Radians(1.5)}, false);
  return {
      fit.report,
      Degrees(RotationAngle(fit.map_from_model.motion.rotation * model_from_map.motion.rotation)),
      std::abs(fit.map_from_model.scale * model_from_map.scale - 1)};
}

enum class Receiver : std::uint8_t { kWhite, kWandering, kWaving, kClimbing, kRestarted, kRtk };

Positions Received(const Model& truth, Receiver receiver, Random& random) {
  using enum Receiver;
  if (receiver == kRtk) return Measured(truth, 0.02, random, 0.02);
  Positions positions = Measured(truth, receiver == kWhite ? 3 : 0.3, random);
  Vec3d drift = 2.0 * NormalVector(random);
  const Vec3d phase = 3.0 * NormalVector(random);
  const int restart = 3 + random.Below(static_cast<int>(positions.size()) - 5);
  for (int i = 0; auto& fix : positions) {
    drift = 0.95 * drift + 2 * std::sqrt(1 - Square(0.95)) * NormalVector(random);
    for (int axis = 0; axis < 3; ++axis) {
      if (receiver == kWandering) fix->position[axis] += (axis == 2 ? 2 : 1) * drift[axis];
      if (receiver == kWaving) fix->position[axis] += 3 * std::sin(i / 7.0 + phase[axis]);
    }
    if (receiver == kClimbing) fix->position[2] += 0.1 * phase[0] * i;
    if (receiver == kRestarted && i >= restart) fix->position[2] += 3 * phase[0];
    ++i;
  }
  return positions;
}

// Twice the RMS of a normal error covers it 95 times in 100, or more.
TEST(PositionsTest, TheUncertaintyCoversTheTrueError) {
  constexpr int kTrials = 30;
  for (int receiver = 0; receiver <= static_cast<int>(Receiver::kRtk); ++receiver) {
    int turns = 0;
    int scales = 0;
    double errors = 0;
    double claims = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      Random random(receiver, trial);
      const auto [lanes, photos] =
          std::array{std::pair(1, 20), std::pair(3, 4), std::pair(5, 10)}[trial % 3];
      const Model truth = Lanes(lanes, photos, random);
      const Positions positions = Received(truth, static_cast<Receiver>(receiver), random);
      const auto [report, error_deg, scale_error] =
          Fit(truth, positions, Radians(1.5) * NormalVector(random));
      ASSERT_EQ(report.failure, std::nullopt) << receiver << ' ' << trial;
      turns += error_deg < 2 * report.uncertainty_deg ? 1 : 0;
      scales += scale_error < 3 * report.scale_uncertainty ? 1 : 0;
      errors += Square(error_deg);
      claims += Square(report.uncertainty_deg);
    }
    EXPECT_GE(turns, 0.9 * kTrials) << receiver;
    EXPECT_GE(scales, 0.85 * kTrials) << receiver;
    EXPECT_LT(std::sqrt(claims / errors), 3) << receiver;  // Nor is it idly large.
  }
}

TEST(PositionsTest, EachFlightGetsItsOwnHeight) {
  Random random(1);
  const Model truth = Lanes(4, 8, random);
  Positions positions = Measured(truth, 0.5, random);
  for (int i = 24; i < 32; ++i) positions[i]->position[2] += 15;
  positions[5]->position[2] -= 40;
  const auto [report, error_deg, scale_error] = Fit(truth, positions);
  EXPECT_LT(error_deg, 1);
  EXPECT_THAT(report.outliers, ElementsAre("105"));
  ASSERT_THAT(report.flights, SizeIs(2));
  EXPECT_EQ(report.flights[1].first_image, "124");
  EXPECT_EQ(report.flights[0].height_offset_m, 0);
  EXPECT_NEAR(report.flights[1].height_offset_m, 15, 1);
}

TEST(PositionsTest, GravityGivesTheRollAboutALine) {
  Random random(2);
  const Model truth = Lanes(1, 20, random);
  const auto [report, error_deg, scale_error] = Fit(truth, Measured(truth, 2, random));
  EXPECT_LT(error_deg, 1);
  EXPECT_EQ(report.tilt_source, TiltSource::kScene);
  EXPECT_THAT(report.warnings, IsEmpty());
}

TEST(PositionsTest, GravityGivesTheTiltWithoutHeights) {
  Random random(3);
  const Model truth = Lanes(3, 6, random);
  Positions positions = Measured(truth, 0.5, random);
  for (auto& fix : positions) *fix = {{fix->position[0], fix->position[1], 0}, false};
  const auto [report, error_deg, scale_error] = Fit(truth, positions);
  EXPECT_LT(error_deg, 1.5);
  EXPECT_EQ(report.tilt_source, TiltSource::kScene);
}

TEST(PositionsTest, OnlySurveyedPositionsOverruleGravityWithoutADoubt) {
  Random random(4);
  const Model truth = Lanes(4, 8, random);
  const Vec3d slope{Radians(15), 0, 0};
  const Trial rtk = Fit(truth, Measured(truth, 0.02, random, 0.02), slope);
  EXPECT_LT(rtk.error_deg, 0.05);
  EXPECT_THAT(rtk.report.warnings, IsEmpty());
  EXPECT_THAT(rtk.report.flights, IsEmpty());
  for (const double degrees : {15, 90}) {
    const Trial plain = Fit(truth, Measured(truth, 0.1, random), {Radians(degrees), 0, 0});
    EXPECT_LT(plain.error_deg, 1);
    EXPECT_THAT(plain.report.warnings, SizeIs(1));
  }
}

TEST(PositionsTest, RefusesAMirrorImage) {
  Random random(5);
  const Model truth = Lanes(3, 4, random);
  Positions positions = Measured(truth, 2, random);
  for (auto& fix : positions) fix->position[1] *= -1;
  EXPECT_EQ(Fit(truth, positions).report.failure_cause, GeoreferenceFailure::kMirrored);
}

class PriorsTest : public BackendTest {};

TEST_P(PriorsTest, RtkTakesTheBowlOutOfAFlatFieldDespiteWrongFixes) {
  Random random(6);
  const Model truth = FlatField(random);
  Positions positions = Measured(truth, 0.02, random, 0.02);
  positions[9]->position[2] += 0.7;  // Less than the bowl is deep.
  positions[20]->position[0] += 30;
  Model moved = AsMapped(context(), truth, 0.03);
  Model bent = moved;
  AlignToPositions(context(), moved, positions, {}, {.adjust = false});
  const Georeference report = AlignToPositions(context(), bent, positions);
  EXPECT_TRUE(report.is_adjusted);
  EXPECT_THAT(report.outliers, testing::UnorderedElementsAre("109", "120"));
  EXPECT_GT(Unevenness(moved), 0.3);
  EXPECT_LT(Unevenness(bent), 0.04);  // A point's own noise is 0.02 m.
  EXPECT_LT(Norm(CentreOf(bent.views[9]) - CentreOf(truth.views[9])), 0.05);
}

TEST_P(PriorsTest, PoorFixesDoNoHarmWhateverTheyClaim) {
  Random random(7);
  const Model truth = FlatField(random);
  const Model mapped = AsMapped(context(), truth, 0);
  for (const double claimed_m : {5.0, 0.05}) {
    Model model = mapped;
    const Georeference report =
        AlignToPositions(context(), model, Measured(truth, 3, random, claimed_m));
    EXPECT_EQ(report.is_adjusted, claimed_m < 1);
    std::vector<PointPair> pairs;
    pairs.reserve(truth.views.size());
    for (std::size_t i = 0; i < truth.views.size(); ++i)
      pairs.push_back({CentreOf(model.views[i]), CentreOf(truth.views[i])});
    const Similarity3d fit = FitLeastSquares(pairs).value();
    for (const auto& [from, to] : pairs) EXPECT_LT(Norm(fit * from - to), 0.3) << claimed_m;
  }
}

TEST_P(PriorsTest, AGimbalShowsGravityWhereTheSceneMisleads) {
  Random random(8);
  // Along one line, the camera looks 20 degrees to the side, which its rows cannot show.
  Model model = Lanes(1, 12, random);
  const Positions positions = Measured(model, 1, random);
  const Mat3d aside =
      RotationFromVector(Vec3d{Radians(-20), 0, 0}) * Mat3d{1, 0, 0, 0, -1, 0, 0, 0, -1};
  for (View& view : model.views)
    view.camera_from_world = ToPose({aside, -(aside * CentreOf(view))});
  ASSERT_GT(aside(2, 1), 0);  // It leans towards the top of its picture.
  TransformModel(model, ModelFromMap().ToPublic());
  const std::vector photos(12, PhotoMetadata{.gimbal = GimbalAngles{0, -70, 0}});
  EXPECT_EQ(AlignToPositions(context(), model, positions, photos).tilt_source, TiltSource::kGimbal);
  EXPECT_LT(
      Degrees(RotationAngle(ToRigid(model.views[0].camera_from_world).rotation * Transpose(aside))),
      1);
}

RAYWELD_ON_EVERY_BACKEND(PriorsTest);

}  // namespace
}  // namespace rayweld
