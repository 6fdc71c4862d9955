#include <cmath>
#include <fstream>

#include "api/user.h"
#include "rayweld/alignment.h"
#include "rayweld/photos.h"
#include "rayweld/synthetic.h"

namespace user {
namespace {

using namespace rayweld;
using Place = std::array<double, 3>;

/// Cameras on a grid of 4 by 3, a unit apart, that look down.
Model Grid() {
  Model model{.cameras = {CentredCamera(Lens::kSimplePinhole, 64, 48, 60)}};
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 4; ++column) {
      model.views.push_back({.name = std::to_string(model.views.size()),
                             .camera_from_world = {{0, 1, 0, 0}, {-1.0 * column, 1.0 * row, 0}}});
    }
  }
  return model;
}

TEST_F(Api, ConvertsBetweenTheEarthsFrames) {
  const GpsFix origin{.latitude_deg = 0, .longitude_deg = 90, .altitude_m = 10};
  EXPECT_NEAR(EarthCentred(origin)[1], 6378147, 1e-6);
  EXPECT_NEAR(FixAt({0, 0, 6356752.314245 + 5}).altitude_m.value(), 5, 1e-5);
  EXPECT_NEAR(LocalFromEarth(origin).translation[2], -6378147, 1e-6);
  GpsFix above = origin;
  above.altitude_m = 12;
  above.horizontal_accuracy_m = 1;
  above.vertical_accuracy_m = 3;
  const CameraPosition local = PositionOf(above, origin);
  EXPECT_TRUE(local.has_height && above.is_hemisphere_known);
  EXPECT_NEAR(local.position[2], 2, 1e-6);
  EXPECT_EQ(local.deviation, Place({1, 1, 3}));
}

TEST_F(Api, AlignsAModelToPositionsAndGravity) {
  Model model = Grid();
  const SceneAxes axes = FindSceneAxes(context(), model);
  EXPECT_TRUE(axes.down[2] < -0.99 && !axes.right);
  std::vector<std::optional<CameraPosition>> positions;
  std::vector<Place> from;
  std::vector<Place> to;
  for (const View& view : model.views) {
    const auto [x, y, z] = view.camera_from_world.translation;
    from.push_back({-x, y, 0});
    to.push_back({-10 * x, 10 * y, to.size() < 8 ? 0.0 : 20.0});
    positions.emplace_back(CameraPosition{to.back(), true, std::nullopt});
  }
  EXPECT_NEAR(FitSimilarity(from, to, 0.1).value().scale, 10, 1e-9);

  PhotoMetadata photo;
  photo.gimbal = GimbalAngles{.yaw_deg = 0, .pitch_deg = -90, .roll_deg = 0};
  EXPECT_FALSE(photo.relative_altitude_m || photo.speed_m_s);
  const AlignOptions options{.is_z_up = true,
                             .adjust = true,
                             .refine_focal_length = true,
                             .refine_distortion = true,
                             .is_metric = false};
  const Georeference fit =
      AlignToPositions(context(), model, positions, std::vector(12, photo), options);
  const Flight& second = fit.flights.at(1);
  EXPECT_TRUE(second.first_image == "8" && second.fixes == 4);
  EXPECT_NEAR(second.height_offset_m, 20, 0.1);
  EXPECT_TRUE(fit.tilt_source == TiltSource::kPositions && !fit.is_adjusted &&
              fit.scale_uncertainty < 0.01);
  EXPECT_TRUE(fit.warnings.empty() && !fit.crs);
}

TEST_F(Api, FitsControlPoints) {
  const CaptureOptions capture{.photos = 6,
                               .cameras = {CentredCamera(Lens::kSimplePinhole, 320, 240, 300)}};
  const Model truth = RenderCapture(context(), folder() / "photos", capture);
  std::ofstream list(folder() / "gcp_list.txt");
  list << "LOCAL\n0 0 0 1 1 gone.jpg gone\n";
  const std::vector<std::pair<std::string, Place>> points{
      {"a", {-2, -2, 0}}, {"b", {2, -2, 0}}, {"c", {0, 2, 1}}, {"CHK-d", {0, 0, 0}}};
  for (const auto& [name, p] : points) {
    for (const View& view : truth.views) {
      const auto [w, x, y, z] = view.camera_from_world.rotation;
      const Place t{2 * (y * p[2] - z * p[1]), 2 * (z * p[0] - x * p[2]),
                    2 * (x * p[1] - y * p[0])};
      const Place turned{p[0] + w * t[0] + y * t[2] - z * t[1],
                         p[1] + w * t[1] + z * t[0] - x * t[2],
                         p[2] + w * t[2] + x * t[1] - y * t[0]};
      const Place& shift = view.camera_from_world.translation;
      const double px = 300 / (turned[2] + shift[2]);
      const double slip = name == "a" && view.name == "0000.jpg" ? 30 : 0;
      list << p[0] + 100 << ' ' << p[1] << ' ' << p[2] << ' '
           << 159.5 + px * (turned[0] + shift[0]) + slip << ' '
           << 119.5 + px * (turned[1] + shift[1]) << ' ' << view.name << ' ' << name << '\n';
    }
  }
  list.close();
  PhotoOptions options;
  options.max_features = 800;
  options.gcp = folder() / "gcp_list.txt";
  EXPECT_FALSE(options.geo || options.crs);
  const Georeference fit =
      ReconstructPhotos(context(), folder() / "photos", options).georeferences.at(0);
  const MapCrs& crs = fit.crs.value();
  EXPECT_TRUE(crs.name == "LOCAL" && crs.unit_m == 1 && crs.wkt.empty());
  const ControlPointFit& check = fit.check.at(0);
  EXPECT_TRUE(fit.control.size() == 3 && check.name == "CHK-d" && check.marks == 6);
  EXPECT_EQ(check.position[0] + crs.offset[0], 100);
  EXPECT_NEAR(check.error_m[0], 0, 0.1);
  const RejectedControl& mark = fit.rejected.at(0);
  EXPECT_TRUE(mark.name == "a" && mark.image == "0000.jpg" && !mark.reason.empty());
  EXPECT_EQ(fit.warnings.at(0).code, WarningCode::kWrongControlPoint);
  EXPECT_EQ(fit.notices.size(), 1);
}

// Programs may have stored these numbers.
static_assert(GeoreferenceFailure{4} == GeoreferenceFailure::kMirrored &&
              GeoreferenceFailure{5} == GeoreferenceFailure::kTooFewControlPoints &&
              TiltSource{1} == TiltSource::kScene && TiltSource{2} == TiltSource::kGimbal &&
              WarningCode{8} == WarningCode::kDoubtfulGeoreference);

}  // namespace
}  // namespace user
