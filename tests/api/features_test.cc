#include "rayweld/features.h"

#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "api/user.h"
#include "rayweld/feature_downloader.h"
#include "rayweld/feature_io.h"
#include "rayweld/matching.h"
#include "rayweld/retrieval.h"
#include "rayweld/sift.h"
#include "rayweld/synthetic.h"
#include "rayweld/two_view.h"

namespace user {
namespace {

using namespace rayweld;

constexpr Camera kCamera = CentredCamera(Lens::kPinhole, 240, 180, 220);
constexpr int kShiftPx = 16;

Image Village(Context& context) {
  return RenderPhoto(context, kCamera, PlanCapture().views[0].camera_from_world);
}

TEST_F(Api, FeaturesAreExtractedDownloadedAndWritten) {
  const Image photo = Village(context());
  SiftExtractor extractor = Moved(
      SiftExtractor(context(), {.preset = SiftPreset::kFast, .norm = DescriptorNorm::kRootSift}));
  extractor.set_options(SiftOptions{.preset = SiftPreset::kAccurate,
                                    .max_features = 20,
                                    .threshold = 1,
                                    .first_threshold = 1,
                                    .octaves = 2,
                                    .edge_limit = 10,
                                    .min_scale_px = 1,
                                    .enlarge = kCamera.width <= kMaxEnlargedSide,
                                    .initial_blur_px = 1.2F,
                                    .norm = DescriptorNorm::kL2,
                                    .cell_width = 3,
                                    .float_white = 1});
  EXPECT_EQ(extractor.options().max_features, 20);
  FeatureSet features = AllocateFeatures(context(), 1, 20);
  features.details = Buffer<KeypointDetail>(context(), features.capacity);
  extractor.Extract(photo.view(), features, 0, std::nullopt);
  EXPECT_EQ(ToHost(context(), features.counts), std::vector{20});
  EXPECT_EQ(ToHost(context(), features.capped).front(), 1);

  FeatureDownloader downloader = Moved(FeatureDownloader(context()));
  const FeatureView view = downloader.Download(features, 0);
  ASSERT_EQ(view.keypoints.size(), 20);
  EXPECT_TRUE(view.capped);
  const Keypoint& strongest = view.keypoints.front();
  EXPECT_TRUE(strongest.x < 240 && strongest.y < 180 && strongest.scale >= 1);
  EXPECT_TRUE(strongest.orientation >= 0 && strongest.orientation < 6.284);
  const KeypointDetail detail = ToHost(context(), features.details).front();
  EXPECT_EQ(std::abs(detail.contrast), strongest.response);
  EXPECT_TRUE(detail.edgeness < 12.1 && detail.octave < 2);  // (10 + 1)² / 10.
  const Descriptor descriptor = ToHost(context(), features.descriptors).front();
  const auto& bytes = descriptor.bytes;
  EXPECT_NEAR(std::sqrt(std::inner_product(bytes.begin(), bytes.end(), bytes.begin(), 0)), 512, 6);
  WriteFeatures(folder() / "a.txt", view.keypoints, view.descriptors);
  EXPECT_TRUE(ReadBytes(folder() / "a.txt").starts_with("20 128\n"));

  const HostImage black{.width = 240, .height = 180, .bytes = std::vector<std::uint8_t>(240 * 180)};
  const FeatureSet masked = extractor.Extract(std::array{photo.view()}, std::array{black.view()});
  EXPECT_EQ(ToHost(context(), masked.counts), std::vector{0});
}

TEST_F(Api, TwoCropsAreMatchedAndTheirShiftIsFound) {
  const Image photo = Village(context());
  std::array crops{photo.view(), photo.view()};
  for (ImageView& crop : crops) crop.height -= kShiftPx;
  crops[0].data = crops[0].row(kShiftPx);
  const FeatureSet features = ExtractSift(context(), crops, {.max_features = 200});
  const std::vector<ImagePair> pairs = ExhaustivePairs(features.image_count());
  EXPECT_EQ(pairs, (std::vector{ImagePair{.first = 0, .second = 1}}));
  EXPECT_EQ(RetrievePairs(context(), features,
                          RetrievalOptions{.similar = 1, .successors = 1, .loops = 0}),
            pairs);

  const MatchSet matches =
      MatchPairs(context(), features, pairs, MatchOptions{.max_ratio = 0.7F, .mutual = true});
  EXPECT_EQ(matches.pairs, pairs);
  EXPECT_GT(ToHost(context(), matches.offsets).back(), 50);
  const ViewGraph graph = VerifyPairs(context(), features, matches,
                                      VerifyOptions{.model = TwoViewModel::kHomography,
                                                    .cameras = {},
                                                    .ransac = RansacOptions{.max_error_px = 1,
                                                                            .confidence = 0.99F,
                                                                            .max_trials = 100,
                                                                            .min_inliers = 10,
                                                                            .seed = 1}});
  const TwoViewFit fit = ToHost(context(), graph.fits).front();
  EXPECT_NEAR(fit.matrix[5], kShiftPx, 0.1);  // Only features at an edge differ between the crops.
  const Match match = ToHost(context(), matches.matches).front();
  const std::vector<Keypoint> keypoints = ToHost(context(), features.keypoints);
  EXPECT_NEAR(keypoints[200 + match.second].y - keypoints[match.first].y, kShiftPx, 1);
  EXPECT_EQ(ToHost(context(), graph.is_inlier).front(), 1);
  for (const TwoViewModel model : {TwoViewModel::kFundamental, TwoViewModel::kEssential}) {
    const std::array cameras{kCamera, kCamera};
    EXPECT_EQ(VerifyPairs(context(), features, matches, {model, cameras}).fits.size(), 1);
  }
}

TEST_F(Api, AStepSidewaysIsFoundFromCorrespondences) {
  std::vector<Correspondence> seen;
  for (int i = 0; i < 60; ++i) {
    const auto x = static_cast<float>(20 + i * 37 % 200);
    const auto y = static_cast<float>(10 + i * 53 % 160);
    const auto disparity = static_cast<float>(i < 30 ? 10 : 20 + i * 7 % 31);  // Half on one wall.
    seen.push_back({.first = {x, y}, .second = {x + disparity, y}});
  }
  const Buffer<Correspondence> points = ToDevice(context(), seen);
  const RansacOptions exact{.max_error_px = 0.1F};
  const TwoViewResult wall = FindHomography(context(), points, exact);
  EXPECT_EQ(wall.fit.inliers, 30);
  EXPECT_EQ(ToHost(context(), wall.is_inlier).back(), 0);
  EXPECT_EQ(FindFundamental(context(), points, exact).fit.inliers, 60);
  const TwoViewFit step = FindEssential(context(), points, kCamera, kCamera, exact).fit;
  ASSERT_TRUE(step.found());
  const Pose& pose = step.second_from_first;
  EXPECT_NEAR(pose.rotation[0], 1, 1e-4);  // Single precision.
  EXPECT_NEAR(pose.translation[0], 1, 1e-4);
}

}  // namespace
}  // namespace user
