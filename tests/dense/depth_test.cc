// The rendered ground is the plane z = 0, so its depths and normals follow from the poses alone.
#include <cmath>
#include <cstring>

#include "math/rigid.h"
#include "rayweld/dense.h"
#include "rayweld/synthetic.h"
#include "support/backend_test.h"

namespace rayweld {
namespace {

constexpr int kWidth = 203;
constexpr int kHeight = 151;
constexpr double kFocal = 190;

struct Maps {
  std::vector<float> depths;
  std::vector<Vec3f> normals;
};

Maps Fetch(Context& context, const DepthMap& map) {
  const auto values = [&]<class T>(const Image& image, T /*kind*/) {
    return ToHost(context, Span(static_cast<const T*>(image.view().data), kWidth * kHeight));
  };
  return {values(map.depths, 0.0F), values(map.normals, Vec3f{})};
}

class DepthTest : public BackendTest {
 protected:
  /// Views of the ground, at four exposures.
  void Shoot(CameraPath path, int count = 4) {
    Camera camera = CentredCamera(Lens::kPinhole, kWidth, kHeight, kFocal);
    camera.parameters[2] = 80;
    model = PlanCapture({.photos = count, .cameras = {camera}, .path = path});
    photos.clear();
    for (const View& view : model.views) {
      const Image image = RenderPhoto(context(), camera, view.camera_from_world, {.houses = false});
      for (std::uint8_t& level : photos.emplace_back(ToHost(context(), image.view())).bytes)
        level = level * (8 - (photos.size() - 1) % 4) / 8;
    }
  }

  std::vector<ImageView> images() const {
    std::vector<ImageView> views(photos.size());
    std::ranges::transform(photos, views.begin(), &HostImage::view);
    return views;
  }

  /// Of the second view's middle: the shares of the pixels with a depth, and of those that are
  /// right.
  std::pair<double, double> Score(const Maps& maps) const {
    const Rigid3d pose = ToRigid(model.views[1].camera_from_world);
    const Vec3d up = Column(pose.rotation, 2);
    int all = 0;
    int found = 0;
    int right = 0;
    for (int i = kWidth * kHeight / 2; i < kWidth * (kHeight - 20); ++i) {
      const int row = i / kWidth;
      if (i % kWidth < 40 || i % kWidth > kWidth - 40) continue;
      const Vec3d ray{(i % kWidth - 80) / kFocal, (row - 75) / kFocal, 1};
      const double depth = -Centre(pose)[2] / Dot(up, ray);
      ++all;
      found += maps.depths[i] > 0 ? 1 : 0;
      right += std::abs(maps.depths[i] / depth - 1) < 0.01 &&
                       AngleBetween(Cast<double>(maps.normals[i]), up) < Radians(20)
                   ? 1
                   : 0;
    }
    return {1.0 * found / all, 1.0 * right / std::max(found, 1)};
  }

  Model model;
  std::vector<HostImage> photos;
};
RAYWELD_ON_EVERY_BACKEND(DepthTest);

TEST_P(DepthTest, FindsASlantedPlaneFromPosesAloneAtAnyExposure) {
  for (const CameraPath path : {CameraPath::kOrbit, CameraPath::kSideways}) {
    Shoot(path);
    const auto [found, right] =
        Score(Fetch(context(), EstimateDepthMaps(context(), model, images())[1]));
    EXPECT_GT(found, 0.9);
    EXPECT_GT(right, 0.9);
  }
}

TEST_P(DepthTest, FindsPlainWallsAndThinMasts) {
  const Camera camera = CentredCamera(Lens::kPinhole, 400, 300, 600);
  model = PlanCapture({.photos = 5, .cameras = {camera}});
  for (const View& view : model.views)
    photos.push_back(
        ToHost(context(),
               RenderPhoto(context(), camera, view.camera_from_world, {.modern = true}).view()));
  const auto floats = [&](const Image& image) {
    return ToHost(context(), Span(static_cast<const float*>(image.view().data), 400 * 300));
  };
  const Pose& pose = model.views[2].camera_from_world;
  const std::vector<float> found = floats(EstimateDepthMaps(context(), model, images())[2].depths);
  const std::vector<float> truth = floats(RenderDepth(context(), camera, pose, {.modern = true}));
  const std::vector<float> without_masts = floats(RenderDepth(context(), camera, pose));
  const HostImage patterned = ToHost(context(), RenderPhoto(context(), camera, pose).view());
  std::array<Vec2d, 3> counts{};  // Right and all, of masts, plain walls and the rest.
  for (std::size_t i = 0; i < truth.size(); ++i) {
    const int kind = truth[i] != without_masts[i]                       ? 0
                     : patterned.bytes[3 * i] != photos[2].bytes[3 * i] ? 1
                                                                        : 2;
    counts[kind] += Vec2d{std::abs(found[i] - truth[i]) < 0.02 * truth[i] ? 1.0 : 0.0, 1};
  }
  for (const Vec2d& count : counts) ASSERT_GT(count[1], 300);
  EXPECT_GT(counts[0][0] / counts[0][1], 0.85);
  EXPECT_GT(counts[1][0] / counts[1][1], 0.4);
  EXPECT_GT(counts[2][0] / counts[2][1], 0.83);
}

TEST_P(DepthTest, NeitherThreadsNorMemoryChangeABit) {
  Shoot(CameraPath::kOrbit);
  const Maps usual = Fetch(context(), EstimateDepthMaps(context(), model, images())[1]);
  // The planes take 2.5 MB, of which 2 fit.
  Context small({.device = GetParam(), .threads = 3, .memory_limit_bytes = 6'500'000});
  const Maps paged = Fetch(small, EstimateDepthMaps(small, model, images())[1]);
  EXPECT_TRUE(usual.depths == paged.depths);
}

TEST_P(DepthTest, MasksAndPlainOpenAreasGetNoDepth) {
  Shoot(CameraPath::kSideways);
  HostImage mask{kWidth, kHeight, PixelFormat::kGrey8,
                 std::vector<std::uint8_t>(kWidth * kHeight, 255)};
  const int hole = 100 * kWidth + 100;
  std::memset(&mask.bytes[hole], 0, 5);
  for (HostImage& photo : photos) std::memset(photo.bytes.data(), 200, 3 * 40 * kWidth);
  const Maps maps = Fetch(context(), EstimateDepthMaps(context(), model, images(),
                                                       {.masks = std::vector(4, mask.view())})[1]);
  EXPECT_THAT(std::span(maps.depths).subspan(hole, 5), testing::Each(0));
  EXPECT_GT(maps.depths[hole + 5], 0);
  EXPECT_THAT(std::span(maps.depths).first(34 * kWidth), testing::Each(0));
}

TEST_P(DepthTest, AnObjectThatTheCamerasGoRoundEndsWithItsPoints) {
  constexpr int kViews = 20;
  constexpr double kRadius = 3;
  Shoot(CameraPath::kOrbit, kViews);  // Half a turn.
  for (int i = 0; i < 1200; ++i) {    // They fill a disc of the ground.
    const double radius = kRadius * std::sqrt(i / 1200.0);
    model.points.push_back(
        {.id = model.points.size(),
         .position = {radius * std::cos(2.4 * i), radius * std::sin(2.4 * i), 0}});
    for (int k = 0; k < 3; ++k) {
      auto& pixels = model.views[(i + k) % kViews].pixels;
      model.observations.push_back({(i + k) % kViews, static_cast<int>(pixels.size())});
      pixels.emplace_back();
    }
    model.track_offsets.push_back(3 * (i + 1));
  }
  const HostImage white{kWidth, kHeight, PixelFormat::kGrey8,
                        std::vector<std::uint8_t>(kWidth * kHeight, 255)};
  const auto reach = [&](const DepthOptions& options) {
    const Maps maps = Fetch(context(), EstimateDepthMaps(context(), model, images(), options)[1]);
    const Rigid3d world_from_camera = Inverse(ToRigid(model.views[1].camera_from_world));
    double most = 0;
    for (int i = 0; i < kWidth * kHeight; ++i) {
      const int row = i / kWidth;
      const Vec3d ray{(i % kWidth - 80) / kFocal, (row - 75) / kFocal, 1};
      if (maps.depths[i] > 0)
        most = std::max(most, Norm(world_from_camera * (ray * double{maps.depths[i]})));
    }
    return most;
  };
  EXPECT_NEAR(reach({}), 1.1 * kRadius, 0.1 * kRadius);
  EXPECT_GT(reach({.masks = std::vector(kViews, white.view())}), 1.5 * kRadius);
}

TEST_P(DepthTest, FusionLeavesOutWhatOneViewAloneClaims) {
  Shoot(CameraPath::kOrbit);
  const std::vector<DepthMap> maps = EstimateDepthMaps(context(), model, images());
  Maps wrong = Fetch(context(), maps[1]);
  for (float& depth : wrong.depths) depth *= 0.9F;
  std::vector<DepthView> views(maps.size());
  std::ranges::transform(maps, views.begin(), &DepthMap::view);
  views[1].depths = PackedView(wrong.depths.data(), kWidth, kHeight, PixelFormat::kGreyFloat);
  const PointCloud cloud = FuseDepthMaps(context(), model, images(), views);
  // Each place is kept once, so there are about as many as one view has.
  EXPECT_GT(cloud.points.size(), kWidth * kHeight / 3);
  EXPECT_LT(cloud.points.size(), kWidth * kHeight * 3 / 2);
  const double height = Centre(ToRigid(model.views[1].camera_from_world))[2];
  EXPECT_EQ(
      std::ranges::count_if(
          cloud.points, [&](const DensePoint& point) { return point.position[2] > 0.07 * height; }),
      0);
}

TEST_P(DepthTest, NamesWhatMakesDepthImpossible) {
  Shoot(CameraPath::kPan);
  const auto estimate = [&] { EstimateDepthMaps(context(), model, images()); };
  for (View& view : model.views) view.camera_from_world.translation = {};
  EXPECT_THAT(estimate, ThrowsError("there is no baseline"));
  model.views.resize(1);
  EXPECT_THAT(estimate, ThrowsError("4 images for 1 views"));
  photos.resize(1);
  EXPECT_THAT(estimate, ThrowsError("a single view"));
  model.cameras[0].lens = Lens::kSimpleRadial;
  EXPECT_THAT(estimate, ThrowsError("undistort the photos first"));
}

}  // namespace
}  // namespace rayweld
