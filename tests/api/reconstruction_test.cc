#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "api/user.h"
#include "rayweld/bundle.h"
#include "rayweld/georeference.h"
#include "rayweld/mapper.h"
#include "rayweld/model.h"
#include "rayweld/model_io.h"
#include "rayweld/output_folder.h"
#include "rayweld/photos.h"
#include "rayweld/pose_error.h"
#include "rayweld/report.h"
#include "rayweld/shared_job.h"
#include "rayweld/sift.h"
#include "rayweld/synthetic.h"
#include "rayweld/undistort.h"

namespace user {
namespace {

using namespace rayweld;
namespace fs = std::filesystem;

constexpr int kPhotos = 4;
constexpr double kMaxErrorDeg = 2;  // A fifth of the turn between two photos.

CaptureOptions Orbit() {
  return CaptureOptions{
      .photos = kPhotos,
      .cameras = {CentredCamera(Lens::kSimpleRadial, 240, 180, 220)},
      .path = CameraPath::kOrbit,
      .jpeg_quality = 95,
      .render = RenderOptions{.seed = 0, .noise_levels = 1, .blur_px = 0, .houses = true}};
}

TEST_F(Api, EachPathEndsSomewhereElse) {
  std::set<double> ends;
  for (const CameraPath path : {CameraPath::kOrbit, CameraPath::kSurvey, CameraPath::kForward,
                                CameraPath::kSideways, CameraPath::kStops, CameraPath::kPan}) {
    ends.insert(PlanCapture({.path = path}).views.back().camera_from_world.translation[2]);
  }
  EXPECT_EQ(ends.size(), 6);
}

TEST_F(Api, FeaturesAndMatchesBecomeAModel) {
  const Model truth = PlanCapture(Orbit());
  Capture capture{.cameras = truth.cameras, .images = {}};
  std::vector<Image> photos;
  std::vector<ImageView> views;
  for (const View& view : truth.views) {
    capture.images.push_back(MapperImage{.name = view.name, .camera = view.camera});
    photos.push_back(RenderPhoto(context(), truth.cameras[0], view.camera_from_world));
    views.push_back(photos.back().view());
  }
  const FeatureSet features = ExtractSift(context(), views, {.max_features = 400, .enlarge = true});
  Mapping mapping = Reconstruct(context(), capture, features,
                                MatchPairs(context(), features, ExhaustivePairs(kPhotos)),
                                MapperOptions{.seed = 1,
                                              .refine_principal_point = false,
                                              .split_cameras = false,
                                              .choose_lenses = false});
  ASSERT_EQ(mapping.models.size(), 1);
  EXPECT_TRUE(mapping.unregistered.empty());
  const Link& link = mapping.links.at(0);
  EXPECT_TRUE(link.inliers > 50 && link.images.first < link.images.second);
  const StageTime& time = mapping.seconds.at(0);
  EXPECT_TRUE(!time.stage.empty() && time.seconds >= 0);

  Model& model = mapping.models.front();
  const PoseError error = ComparePoses(model, truth);
  EXPECT_EQ(error.compared_views, error.true_views);
  EXPECT_LT(error.pair_errors_deg.back(), kMaxErrorDeg);
  EXPECT_GT(error.Auc(2 * kMaxErrorDeg), 50);
  const BundleSummary summary = AdjustBundle(context(), model);
  EXPECT_LT(summary.final_cost / static_cast<double>(model.observations.size()), 0.5);  // 1 pixel.
}

TEST_F(Api, WorkersShareAJobAndItsResultIsExported) {
  const fs::path photos = folder() / "photos";
  const Model truth = RenderCapture(context(), photos, Orbit());
  WriteBytes(photos / "broken.jpg", "no photo");
  PhotoOptions options{.lens = Lens::kSimpleRadial,
                       .single_camera = true,
                       .camera_parameters = {220, 119.5, 89.5, 0},
                       .masks = std::nullopt,
                       .max_features = 400,
                       .pairs = Pairing::kExhaustive,
                       .georeference = false,
                       .store = folder() / "store",
                       .store_short_runs = true,
                       .gpu_jpeg = GpuJpeg::kNo,
                       .seed = 1};
  SharedJob worker = Moved(SharedJob(context(), photos, options));
  EXPECT_EQ(worker.files(), kPhotos + 1);
  worker.Extract(0, 1);
  worker.Match(0, 1);

  PhotoReconstruction job;
  for (const auto& [pairs, gpu_jpeg] :
       {std::pair(Pairing::kSequential, GpuJpeg::kYes), {Pairing::kAuto, GpuJpeg::kAuto}}) {
    options.pairs = pairs;
    options.gpu_jpeg = gpu_jpeg;
    job = ReconstructPhotos(context(), photos, options);
    const Reused reused = job.reused.value();
    EXPECT_TRUE(reused.photos == kPhotos && reused.pairs == 6 && job.pairs == 6);
  }
  ASSERT_EQ(job.failure, std::nullopt);
  EXPECT_LT(ComparePoses(job.models.at(0), truth).pair_errors_deg.back(), kMaxErrorDeg);
  EXPECT_TRUE(job.device == "cpu" && job.decoded_on_gpu == 0 && !job.most_matches_per_pair);
  EXPECT_TRUE(job.unregistered.empty() && job.georeferences.empty());
  EXPECT_FALSE(job.seconds.empty() || job.links.empty());
  const LeftOut& skipped = job.skipped.at(0);
  EXPECT_TRUE(skipped.name == "broken.jpg" && skipped.reason.starts_with("unreadable"));
  const PhotoNote& note = job.photos.at(0);
  EXPECT_TRUE(note.name == "0000.jpg" && note.width == 240 && note.height == 180);
  EXPECT_TRUE(note.metadata.orientation == 1 && note.thumbnail_jpeg.starts_with("\xFF\xD8"));

  WriteReportPage(folder() / "report.html", job);
  EXPECT_NE(ReadBytes(folder() / "report.html").find("broken.jpg"), std::string::npos);
  const UndistortOptions small{.downscales = {2}, .max_side_px = 100};
  CheckUndistort(photos, folder() / "out", small);
  const Model pinhole = UndistortPhotos(context(), job.models[0], photos, folder() / "out", small);
  EXPECT_EQ(pinhole.cameras.at(0).lens, Lens::kPinhole);
  EXPECT_EQ(ReadPhoto(folder() / "out/images_2/0000.jpg").image.width, 50);
  WriteTransforms(folder() / "out", pinhole);
  EXPECT_NE(ReadBytes(folder() / "out/transforms.json").find("images/0003.jpg"), std::string::npos);

  StagedFolder out(folder() / "result");
  const OutputSummary summary =
      StageReconstruction(context(), job, photos, out,
                          OutputOptions{.format = ModelFormat::kText, .undistort = std::nullopt});
  StageModel(out, "pinhole", UndistortPhotos(context(), job.models[0], photos, out, small));
  out.Commit();
  EXPECT_FALSE(summary.seconds.empty());
  EXPECT_EQ(ReadModel(out.folder() / summary.model_folders.at(0)).views.size(), kPhotos);
  EXPECT_EQ(ReadModel(out.folder() / "pinhole").cameras.at(0).width, 100);
}

TEST_F(Api, AModelIsWrittenCopiedAndRead) {
  const Model model{
      .cameras = {CentredCamera(Lens::kPinhole, 4, 4, 4)},
      .views = {View{
          .id = 7, .name = "a.jpg", .camera = 0, .camera_from_world = {}, .pixels = {{1, 2}}}},
      .points = {Point{.id = 9, .position = {1, 2, 3}, .colour = {4, 5, 6}, .error_px = 0.5}},
      .track_offsets = {0, 1},
      .observations = {Observation{.view = 0, .feature = 0}}};
  WriteModel(folder() / "both", model, WriteModelOptions{.format = ModelFormat::kBinaryAndText});
  CopyModel(folder() / "both", folder() / "text", {.format = ModelFormat::kText});
  CopyModel(folder() / "text", folder() / "binary", {.format = ModelFormat::kBinary});
  const Model copy = ReadModel(folder() / "binary");
  EXPECT_EQ(copy.views.at(0).pixels, model.views[0].pixels);
  EXPECT_TRUE(copy.track(0).front() == model.observations[0]);
  WritePly(folder() / "points.ply", copy);
  EXPECT_TRUE(ReadBytes(folder() / "points.ply").ends_with("\4\5\6"));
}

TEST_F(Api, AModelIsPutOnTheMap) {
  constexpr double kDegreesPerMetre = 1 / 111'319.5;  // On the equator; northwards 0.7% more.
  Model model;
  std::vector<std::optional<GpsFix>> fixes;
  for (const auto& [east, north] : {std::pair(0.0, 0.0), {1, 0}, {0, 1}, {1, 1}}) {
    model.views.push_back({.camera_from_world = {.translation = {-east, -north, 0}}});
    fixes.emplace_back(GpsFix{.latitude_deg = 10 * north * kDegreesPerMetre,
                              .longitude_deg = 10 * east * kDegreesPerMetre,
                              .altitude_m = 0});
  }
  const Georeference fit = GeoreferenceModel(model, fixes, fixes[0]);
  ASSERT_EQ(fit.failure, std::nullopt);
  EXPECT_TRUE(fit.fixes == 4 && fit.outliers.empty() && fit.origin.latitude_deg == 0);
  EXPECT_TRUE(fit.residual_m < 0.1 && fit.uncertainty_deg < 1);
  EXPECT_NEAR(model.views[1].camera_from_world.translation[0], -10, 0.1);
}

}  // namespace
}  // namespace user
