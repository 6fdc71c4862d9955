// Whether features are where the image puts them, and follow it when it moves.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "math/random.h"
#include "rayweld/image_io.h"
#include "sift/sift_test.h"
#include "support/files.h"

namespace rayweld {
namespace {

constexpr int kWidth = 200;
constexpr int kHeight = 150;
constexpr Point kCentre{.x = 99.5, .y = 74.5};

double Distance(const Keypoint& keypoint, Point point) {
  return std::hypot(keypoint.x - point.x, keypoint.y - point.y);
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

class SiftGeometryTest : public SiftTest {
 protected:
  struct Pairs {
    std::vector<Keypoint> first;
    std::vector<Keypoint> second;
  };

  Pairs MatchViews(const HostImage& first, const HostImage& second, const SiftOptions& options) {
    const FeatureSet set = ExtractSift(context(), std::array{first.view(), second.view()}, options);
    const std::array features{Download(context(), set, 0), Download(context(), set, 1)};
    Pairs pairs;
    for (const Match match : MatchSlots(context(), set)) {
      pairs.first.push_back(features[0].keypoints[match.first]);
      pairs.second.push_back(features[1].keypoints[match.second]);
    }
    return pairs;
  }

  /// Expects most matches to follow the warp, and half of them to within `median_px`.
  void ExpectRecovered(const Warp& first_from_second, double median_px) {
    const std::vector<Blob> blobs = RandomBlobs(kWidth, kHeight);
    const HostImage first = Render(blobs, kWidth, kHeight);
    const HostImage second = Render(blobs, kWidth, kHeight, first_from_second);
    for (const SiftOptions& options : kVariants) {
      SCOPED_TRACE(VariantName(options));
      const Pairs pairs = MatchViews(first, second, options);
      std::vector<double> errors;
      errors.reserve(pairs.first.size());
      for (std::size_t i = 0; i < pairs.first.size(); ++i) {
        errors.push_back(
            Distance(pairs.first[i], first_from_second({pairs.second[i].x, pairs.second[i].y})));
      }
      ASSERT_GE(errors.size(), 40);
      EXPECT_GT(std::ranges::count_if(errors, [](double e) { return e < 2; }), 0.8 * errors.size());
      EXPECT_LT(Median(errors), median_px);
    }
  }
};
RAYWELD_ON_EVERY_BACKEND(SiftGeometryTest);

TEST_P(SiftGeometryTest, FindsABlobAtItsCentreAndScale) {
  for (const SiftOptions& options : kVariants) {
    SCOPED_TRACE(VariantName(options));
    for (const Blob blob : {Blob{40, 50, 3, 100}, Blob{47.5, 39.5, 3.5, -100},
                            Blob{44.3, 41.8, 5, 100}, Blob{48.7, 46.1, 9, -100}}) {
      const HostFeatures features = Extract(Render({blob}, 96, 91).view(), options);
      ASSERT_GT(features.size(), 0);
      const Keypoint& found = features.keypoints[0];
      // A quadratic fits a Gaussian's top to a few hundredths of its width.
      EXPECT_LT(Distance(found, {blob.x, blob.y}), 0.03 * blob.sigma) << blob.sigma;
      // The difference of levels s and 2^(1/3) s peaks where their geometric mean is the blob's.
      EXPECT_NEAR(found.scale, blob.sigma / std::exp2(1.0 / 6), 0.06 * blob.sigma);
    }
  }
}

TEST_P(SiftGeometryTest, PointsAlongTheGradient) {
  for (const double degrees : {0.0, 25.0, 100.0, 225.0, 300.0}) {
    const double radians = degrees * std::numbers::pi / 180;
    // A wide bright blob to one side makes a slope under the small one.
    const std::vector<Blob> blobs{
        {32, 32, 3, -60}, {32 + 30 * std::cos(radians), 32 + 30 * std::sin(radians), 25, 120}};
    const HostFeatures features = Extract(Render(blobs, 65, 65).view());
    ASSERT_GT(features.size(), 0);
    // Within half a bin of the histogram.
    EXPECT_NEAR(std::remainder(features.keypoints[0].orientation - radians, 2 * std::numbers::pi),
                0, 0.1)
        << degrees;
  }
}

TEST_P(SiftGeometryTest, RecoversAShift) {
  ExpectRecovered({{1, 0, 7.3, 0, 1, -4.6, 0, 0, 1}}, 0.15);
}

TEST_P(SiftGeometryTest, RecoversATurn) {
  ExpectRecovered(Similarity(kCentre, 10, 1), 0.15);
  ExpectRecovered(Similarity(kCentre, 130, 1), 0.15);
}

TEST_P(SiftGeometryTest, RecoversAChangeOfScale) {
  ExpectRecovered(Similarity(kCentre, 0, 1 / 0.8), 0.2);
}

// A round filter does not follow a squeezed blob exactly, hence the wider bound.
TEST_P(SiftGeometryTest, RecoversATilt) { ExpectRecovered(Tilt(kCentre, 40, 600), 0.6); }

TEST_P(SiftGeometryTest, AgreesWithAHalfTurn) {
  const HostImage image = Texture(202, 147);  // Even and odd sides, in changing order.
  HostImage turned = image;
  std::ranges::reverse(turned.bytes);
  for (const SiftOptions& options : kVariants) {
    SCOPED_TRACE(VariantName(options));
    const Pairs pairs = MatchViews(image, turned, options);
    ASSERT_GT(pairs.first.size(), 0.98 * Extract(image.view(), options).size());
    double offset = 0;
    for (std::size_t i = 0; i < pairs.first.size(); ++i) {
      offset += Distance(pairs.first[i], {201.0 - pairs.second[i].x, 146.0 - pairs.second[i].y});
    }
    EXPECT_LT(offset / static_cast<double>(pairs.first.size()), 0.002);  // Rounding only.
  }
}

TEST_P(SiftGeometryTest, MatchesItselfPerfectly) {
  const HostImage image = Texture(kWidth, kHeight);
  for (const SiftOptions& options : kVariants) {
    const FeatureSet set = ExtractSift(context(), std::array{image.view(), image.view()}, options);
    const std::vector<Match> matches = MatchSlots(context(), set);
    ASSERT_EQ(matches.size(), Download(context(), set).size());
    ASSERT_GT(matches.size(), 100);
    for (const Match match : matches) ASSERT_EQ(match.first, match.second);
  }
}

TEST_P(SiftGeometryTest, MatchesARealStereoPair) {
  const auto left = FindData("frames/left.pgm");
  const auto right = FindData("frames/righ.pgm");
  if (!left || !right) GTEST_SKIP() << "frames/left.pgm and righ.pgm are not under RAYWELD_DATA";
  for (const SiftPreset preset : {SiftPreset::kAccurate, SiftPreset::kFast}) {
    const Pairs pairs = MatchViews(ReadPhoto(*left).image, ReadPhoto(*right).image,
                                   {.preset = preset, .max_features = 2000});
    ASSERT_GT(pairs.first.size(), 400);
    // The cameras are level with each other, so true matches share a turn and a change of scale.
    int upright = 0;
    for (std::size_t i = 0; i < pairs.first.size(); ++i) {
      const double turn = pairs.first[i].orientation - pairs.second[i].orientation;
      const double zoom = pairs.first[i].scale / pairs.second[i].scale;
      upright += std::cos(turn) > 0.9 && zoom > 0.7 && zoom < 1.4 ? 1 : 0;
    }
    EXPECT_GT(upright, 0.85 * pairs.first.size());
  }
}

}  // namespace
}  // namespace rayweld
