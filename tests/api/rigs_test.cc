#include <algorithm>
#include <vector>

#include "api/user.h"
#include "rayweld/bundle.h"
#include "rayweld/extraction.h"
#include "rayweld/files.h"
#include "rayweld/job.h"
#include "rayweld/lens_parameters.h"
#include "rayweld/model_transform.h"
#include "rayweld/rig.h"
#include "rayweld/trajectory.h"

namespace user {
namespace {

using namespace rayweld;
using Place = std::array<double, 3>;

/// Two frames of a pair of cameras, half a unit apart, which see a grid of points exactly.
Model StereoModel() {
  Model model{.cameras = {CentredCamera(Lens::kSimplePinhole, 101, 101, 100),
                          CentredCamera(Lens::kSimplePinhole, 101, 101, 100)}};
  model.cameras[1].id = 2;
  model.rigs = {Rig{.id = 1,
                    .cameras = {RigCamera{.camera = 0, .camera_from_rig = {}},
                                {1, {.translation = {-0.5, 0, 0}}}}}};
  model.frames = {RigFrame{.id = 1, .rig = 0}, {2, 0}};
  for (int i = 0; i < 4; ++i) {
    const int frame = i / 2;
    model.views.push_back({.id = i + 1U,
                           .name = std::to_string(i),
                           .camera = i % 2,
                           .camera_from_world = {.translation = {-0.5 * (i % 2), -1.0 * frame, 0}},
                           .frame = frame});
  }
  for (int i = 0; i < 12; ++i) {
    const Place point{i % 4 - 1.0, i % 3 - 1.0, 6.0 + i % 5};
    model.points.push_back({.id = i + 1U, .position = point});
    for (int index = 0; View& view : model.views) {
      const auto [x, y, z] = view.camera_from_world.translation;
      view.pixels.push_back(
          {50 + 100 * (point[0] + x) / point[2], 50 + 100 * (point[1] + y) / point[2]});
      model.observations.push_back({index++, i});
    }
    model.track_offsets.push_back(4 * (i + 1));
  }
  return model;
}

TEST_F(Api, AConfigurationMakesFramesOfPhotosWithOneName) {
  WriteWholeFile(folder() / "rig.json", R"([{"cameras": [
      {"image_prefix": "l/", "ref_sensor": true, "camera_model_name": "FOV"},
      {"image_prefix": "r/", "cam_from_rig_translation": [3, 4, 0]}]}])");
  const std::vector<RigConfiguration> rigs = ReadRigConfigurations(folder() / "rig.json");
  const ConfiguredCamera& left = rigs.at(0).cameras.at(0);
  EXPECT_TRUE(left.image_prefixes.at(0) == "l/" && left.lens == Lens::kFov && !left.calibration);

  Capture capture{.cameras = {CentredCamera(Lens::kPinhole, 64, 48, 60)},
                  .images = {{.name = "l/1.png"}, {.name = "l/2.png"}, {.name = "r/2.jpg"}}};
  ApplyRigConfigurations(rigs, capture);
  const CaptureRig& rig = capture.rigs.at(0);
  const Mount& right = rig.cameras.at(1);
  EXPECT_TRUE(right.camera == 1 && right.baseline_m == 5 && !right.camera_from_rig);
  EXPECT_TRUE(capture.frames.size() == 2 && capture.images[2].frame == 1);
}

TEST_F(Api, ARigMovesAndIsWrittenAsOne) {
  Model model = StereoModel();
  TransformModel(model, Similarity{.scale = 2, .motion = {.translation = {0, 0, 7}}});
  EXPECT_EQ(model.rigs[0].cameras[1].camera_from_rig.translation[0], -1);
  WriteTrajectory(folder() / "path.txt", model, std::vector{5.0, 5.0, 6.0, 6.0});
  const std::string text = ReadTextFile(folder() / "path.txt");
  EXPECT_EQ(std::ranges::count(text, '\n'), 3);
  EXPECT_NE(text.find(" 2 7 ", text.find("\n6.000000 ")), std::string::npos) << text;
  ForgetRigs(model);
  EXPECT_TRUE(model.rigs.empty() && !model.views[0].frame && !model.is_in_metres);
}

TEST_F(Api, PriorsAloneGiveARigItsScale) {
  Model model = StereoModel();
  const Place tight{1e-3, 1e-3, 1e-3};
  const auto [x, y, z] = model.points[0].position;
  const BundleOptions options{
      .loss = Loss::kSquared,
      .loss_scale_px = 1,
      .refine_focal_length = false,
      .refine_principal_point = false,
      .refine_distortion = false,
      .share_intrinsics = false,
      .fixed_views = {0},
      .fixed_points = {},
      .fixed_intrinsics = {},
      .priors = {},
      .max_iterations = 100,
      .cost_tolerance = 1e-9,
      .max_seconds = std::nullopt,
      .linear_solver = LinearSolver::kAuto,
      .precision = Precision::kDouble,
      .position_priors = {PositionPrior{.view = 2, .mean = {0, 1.1, 0}, .deviation = tight}},
      .point_priors = {PointPrior{
          .point = 0, .mean = {1.1 * x, 1.1 * y, 1.1 * z}, .deviation = tight}},
      .refined_rig_cameras = MountedCameras(model),
      .refine_velocities = false,
      .velocity_priors = {}};
  EXPECT_LT(AdjustBundle(context(), model, options).final_cost, 1e-6);
  EXPECT_NEAR(model.rigs[0].cameras[1].camera_from_rig.translation[0], -0.55, 1e-4);
}

TEST_F(Api, AVelocityYieldsToExactPixels) {
  Model model = StereoModel();
  ForgetRigs(model);
  model.cameras[0].readout_s = {0, 0.03};
  model.views[0].velocity = Velocity{.angular_rad_s = {0, 1, 0}, .linear = {}};
  AdjustBundle(context(), model,
               {.refine_focal_length = false,
                .fixed_views = {1, 3},
                .refine_velocities = true,
                .velocity_priors = {VelocityPrior{
                    .view = 0, .mean = {}, .angular_deviation_rad_s = 10, .linear_deviation = 1}}});
  EXPECT_NEAR(model.views[0].velocity.value().angular_rad_s[1], 0, 0.01);
}

TEST_F(Api, AJobFindsARollingShutter) {
  Camera camera = CentredCamera(Lens::kSimplePinhole, 400, 300, 360);
  camera.readout_s = {0, 0.05};
  const CaptureOptions capture{
      .photos = 6,
      .cameras = {camera},
      .path = CameraPath::kOrbit,
      .jpeg_quality = 90,
      .render =
          RenderOptions{
              .seed = 0, .noise_levels = 1, .blur_px = 0, .houses = true, .velocity = std::nullopt},
      .interval_s = 0.5,
      .shake_rad_s = 0.3};
  const PhotoOptions photos{.lens = Lens::kSimplePinhole,
                            .single_camera = true,
                            .camera_parameters = {360, 199.5, 149.5},
                            .masks = std::nullopt,
                            .max_features = 1000,
                            .pairs = Pairing::kAuto,
                            .georeference = false,
                            .store = std::nullopt,
                            .store_short_runs = false,
                            .gpu_jpeg = GpuJpeg::kNo,
                            .seed = 0,
                            .orient = Orient::kUpright,
                            .mask = std::nullopt,
                            .strict = false,
                            .fix_intrinsics = true,
                            .camera_per_folder = false,
                            .calibration = std::nullopt,
                            .rig = std::nullopt,
                            .rolling_shutter = true,
                            .readout_ms = {50},
                            .gcp = std::nullopt,
                            .geo = std::nullopt,
                            .crs = std::nullopt};
  const JobOptions options{.photos = photos,
                           .store = StoreUse::kNo,
                           .text = false,
                           .undistort = false,
                           .downscales = {},
                           .video = {},
                           .before_staging = {},
                           .tum = true};
  const JobResult job = RunJob(context(), RenderedPhotos{capture}, folder().path(), options);
  const Model& model = job.reconstruction.models.at(0);
  EXPECT_TRUE(model.views.at(0).velocity && !model.has_assumed_readout);
  EXPECT_EQ(model.cameras.at(0).parameters, camera.parameters);
  EXPECT_EQ(std::ranges::count(ReadTextFile(folder() / "trajectory.txt"), '\n'), 7);
}

TEST_F(Api, PanoramasAndShuttersHaveTheseDefaults) {
  const MapperOptions mapper{.seed = 0,
                             .refine_principal_point = true,
                             .split_cameras = true,
                             .choose_lenses = true,
                             .refine_focal_length = true,
                             .refine_distortion = true,
                             .orient = Orient::kUpright,
                             .rolling_shutter = false};
  EXPECT_EQ(MapperOptions().rolling_shutter, mapper.rolling_shutter);
  const ExtractionOptions extraction{.sift = {},
                                     .enlarge = std::nullopt,
                                     .fills_up = false,
                                     .halvings = 0,
                                     .max_side_px = std::nullopt,
                                     .masks = std::nullopt,
                                     .camera_mask = std::nullopt,
                                     .panoramas = Panoramas::kRecognised};
  EXPECT_EQ(ExtractionOptions().panoramas, extraction.panoramas);
}

// These are COLMAP's numbers.
static_assert(Lens{6} == Lens::kFullOpenCv && Lens{7} == Lens::kFov &&
              Lens{8} == Lens::kSimpleRadialFisheye && Lens{9} == Lens::kRadialFisheye &&
              Lens{10} == Lens::kThinPrismFisheye && Lens{11} == Lens::kRadTanThinPrismFisheye &&
              Lens{12} == Lens::kSimpleDivision && Lens{13} == Lens::kDivision &&
              Lens{14} == Lens::kSimpleFisheye && Lens{15} == Lens::kFisheye &&
              Lens{16} == Lens::kEucm && Lens{17} == Lens::kEquirectangular);
static_assert(LensParameterKind{4} == LensParameterKind::kThinPrism &&
              LensParameterKind{5} == LensParameterKind::kImageSize &&
              WarningCode{10} == WarningCode::kRigMisfit);
static_assert(ShiftPrincipalPoint(CentredCamera(Lens::kPinhole, 64, 48, 60), 0.5).parameters[3] ==
              24);

}  // namespace
}  // namespace user
