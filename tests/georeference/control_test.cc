#include <cmath>

#include "georeference/control/control_fit.h"
#include "georeference/field.h"
#include "support/backend_test.h"

namespace rayweld {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Optional;
using testing::SizeIs;

/// The corners of the field, its middle, and then others.
std::vector<ControlPoint> Surveyed(const Model& truth, int count, Random& random) {
  constexpr std::array<Vec2d, 11> kPlaces{{{-50, -40},
                                           {50, -40},
                                           {50, 40},
                                           {-50, 40},
                                           {0, 0},
                                           {0, -35},
                                           {5, 38},
                                           {-45, 3},
                                           {48, -4},
                                           {-25, 18},
                                           {22, -20}}};
  std::vector<ControlPoint> points;
  for (int i = 0; i < count; ++i) {
    const Vec3d place{kPlaces[i][0], kPlaces[i][1], 0.1 * i};
    points.push_back({std::to_string(i), place + 0.01 * NormalVector(random)});
    for (const auto& [view, pixel] : Sightings(truth, place, random)) {
      if (points.back().marks.size() < 4)
        points.back().marks.push_back({truth.views[view].name, pixel});
    }
  }
  return points;
}

class ControlTest : public BackendTest {
 protected:
  Georeference Fit(std::span<const ControlPoint> points, double distortion = 0.03) {
    model = AsMapped(context(), truth, distortion);
    return AlignToControl(context(), model, points, {}, {}, {});
  }

  static std::vector<std::string> Rejected(const Georeference& report) {
    std::vector<std::string> names;
    names.reserve(report.rejected.size());
    for (const auto& [name, image, reason] : report.rejected)
      names.push_back(name + (image ? " in " + *image : ""));
    return names;
  }

  Random random{1};
  Model truth = FlatField(random);
  Model model;
};

TEST_P(ControlTest, APointInTheMiddleTakesOutABowl) {
  const Georeference report = Fit(Surveyed(truth, 5, random));
  EXPECT_THAT(report.control, SizeIs(5));
  EXPECT_THAT(report.warnings, IsEmpty());
  EXPECT_LT(Unevenness(model), 0.05);  // From over 0.3 m. A pixel covers 0.05 m.
  EXPECT_EQ(model.observations, truth.observations);
  EXPECT_EQ(model.views[0].pixels, truth.views[0].pixels);
}

TEST_P(ControlTest, NamesWhatIsWrongAndFitsTheRest) {
  std::vector<ControlPoint> points = Surveyed(truth, 11, random);
  points[1].position[0] += 1e5;
  points[4].position[2] += 1;
  points[2].marks[0].pixel[0] += 60;
  points[6].marks.resize(2);
  points[6].marks[1].pixel += Vec2d{50, 70};
  points[7].marks.resize(1);
  points[8].has_height = false;
  const Georeference report = Fit(points);
  EXPECT_THAT(Rejected(report), ElementsAre("1", "2 in " + points[2].marks[0].image, "4",
                                            "6 in " + points[6].marks[1].image));
  EXPECT_THAT(report.control, SizeIs(9));
  EXPECT_LT(report.residual_m, 0.08);
  EXPECT_LT(Unevenness(model), 0.06);
}

TEST_P(ControlTest, OfFourPointsNoneIsBlamedForAWrongHeight) {
  std::vector<ControlPoint> points = Surveyed(truth, 4, random);
  points[0].position[2] += 3;
  const Georeference report = Fit(points, 0);
  EXPECT_THAT(report.rejected, IsEmpty());
  EXPECT_THAT(report.warnings, testing::Not(IsEmpty()));
}

TEST_P(ControlTest, RoughPointsDoNotBendAGoodModel) {
  std::vector<ControlPoint> points = Surveyed(truth, 9, random);
  for (ControlPoint& point : points) point.position += NormalVector(random);
  const Georeference report = Fit(points, 0);
  EXPECT_THAT(report.rejected, IsEmpty());
  EXPECT_NEAR(report.residual_m, std::sqrt(3 - 7.0 / 9), 0.6);
  std::vector<PointPair> pairs;
  pairs.reserve(model.points.size());
  for (std::size_t i = 0; i < model.points.size(); ++i)
    pairs.push_back({{model.points[i].position}, {truth.points[i].position}});
  TransformModel(model, FitLeastSquares(pairs).value().ToPublic());
  EXPECT_LT(Unevenness(model), 0.15);  // Each of their heights is off by 1 m.
}

TEST_P(ControlTest, RefusesNorthBeforeEast) {
  std::vector<ControlPoint> points = Surveyed(truth, 6, random);
  for (ControlPoint& point : points) std::swap(point.position[0], point.position[1]);
  EXPECT_EQ(Fit(points).failure_cause, GeoreferenceFailure::kMirrored);
}

RAYWELD_ON_EVERY_BACKEND(ControlTest);

TEST(LayoutTest, AMistypedPointDoesNotMakeALine) {
  const auto fault = [](const std::vector<Vec3d>& places) {
    std::vector<ControlPoint> points;
    points.reserve(places.size());
    for (const Vec3d& place : places) points.push_back({.position = place, .marks = {{}, {}}});
    return FaultOfLayout(points);
  };
  EXPECT_EQ(fault({{0, 0, 0}, {10, 0, 0}, {0, 10, 0}, {1e6, 10, 0}}), std::nullopt);
  EXPECT_THAT(fault({{0, 0, 0}, {10, 10, 0}, {20, 20.1, 0}}), Optional(HasSubstr("one line")));
  EXPECT_THAT(fault({{0, 0, 0}, {10, 0, 0}}), Optional(HasSubstr("3 are needed")));
}

}  // namespace
}  // namespace rayweld
