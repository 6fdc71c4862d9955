// Matching and homographies through CudaSift's interface.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "cudasift/drop_in_test.h"
#include "math/random.h"
#include "rayweld/image_io.h"
#include "sift/scenes.h"
#include "support/files.h"

namespace rayweld {
namespace {

using Matrix = std::array<float, 9>;
constexpr Matrix kIdentity{1, 0, 0, 0, 1, 0, 0, 0, 1};

/// Unit descriptors within `spread` of one direction, times `length`.
std::vector<SiftPoint> RandomPoints(int count, Random& random, double spread = 1,
                                    double length = 1) {
  std::vector<SiftPoint> points(count);
  for (SiftPoint& point : points) {
    point.xpos = static_cast<float>(random.Uniform(0, 1000));
    point.ypos = static_cast<float>(random.Uniform(0, 1000));
    for (float& entry : point.data) entry = static_cast<float>(random.Uniform(1 - spread, 1));
    const double norm =
        std::sqrt(std::inner_product(point.data, point.data + 128, point.data, 0.0));
    for (float& entry : point.data) entry = static_cast<float>(entry * length / norm);
  }
  return points;
}

double Dot(const SiftPoint& a, const SiftPoint& b) {
  double sum = 0;
  for (int k = 0; k < 128; ++k) sum += double{a.data[k]} * b.data[k];
  return sum;
}

class DropInMatchTest : public DropInTest {
 protected:
  /// Checks every `stride`-th query, from the last one back.
  void ExpectBruteForce(const std::vector<SiftPoint>& queries,
                        const std::vector<SiftPoint>& candidates, int stride = 1) {
    constexpr double kRounding = 1e-6;  // Of 128 float products.
    Points first(static_cast<int>(queries.size()));
    Points second(static_cast<int>(candidates.size()));
    Fill(first, queries);
    Fill(second, candidates);
    MatchSiftData(first, second);
    for (int i = first.numPts - 1; i >= 0; i -= stride) {
      const SiftPoint& found = first.h_data[i];
      std::vector<double> dots{0, 0};
      for (const SiftPoint& candidate : candidates) dots.push_back(Dot(found, candidate));
      std::ranges::partial_sort(dots, dots.begin() + 2, std::greater());
      ASSERT_NEAR(found.score, dots[0], kRounding * dots[0]) << i;
      ASSERT_NEAR(found.ambiguity, dots[1] / (dots[0] + 1e-6), 2 * kRounding) << i;
      ASSERT_EQ(found.match < 0, dots[0] == 0) << i;
      if (found.match < 0) continue;
      const SiftPoint& partner = candidates.at(found.match);
      ASSERT_NEAR(Dot(found, partner), dots[0], kRounding * dots[0]) << i;
      ASSERT_TRUE(found.match_xpos == partner.xpos && found.match_ypos == partner.ypos) << i;
    }
  }

  static void ExpectRecovered(const Warp& second_from_first, double tolerance_px) {
    const std::vector<Blob> blobs = RandomBlobs(240, 180);
    Points first;
    Points second;
    Extract(Render(blobs, 240, 180, second_from_first), first);
    Extract(Render(blobs, 240, 180), second);
    MatchSiftData(first, second);
    Matrix matrix{};
    int inliers = 0;
    const auto expect_close = [&] {
      EXPECT_GT(inliers, 60);
      EXPECT_EQ(matrix[8], 1);
      Warp found;
      std::ranges::copy(matrix, found.h.begin());
      for (const Point at : {Point{60, 45}, Point{180, 45}, Point{60, 135}, Point{180, 135}}) {
        const Point expected = second_from_first(at);
        EXPECT_LT(std::hypot(found(at).x - expected.x, found(at).y - expected.y), tolerance_px);
      }
    };
    FindHomography(first, matrix.data(), &inliers);
    expect_close();
    matrix[2] += 1.5F;
    inliers = ImproveHomography(first, matrix.data(), 5, 0, 0.95F, 3);
    expect_close();
    EXPECT_EQ(inliers, std::ranges::count_if(first.host(), [](const SiftPoint& point) {
                return point.match_error < 3;
              }));
  }
};
RAYWELD_ON_EVERY_BACKEND(DropInMatchTest);

TEST_P(DropInMatchTest, EqualsBruteForceWithTheTrueMatchLast) {
  for (const int first_size : {0, 1, 31, 32, 33, 1911}) {
    for (const int second_size : {0, 1, 31, 32, 33, 1911}) {
      Random random(1, first_size, second_size);
      const std::vector<SiftPoint> queries = RandomPoints(first_size, random);
      std::vector<SiftPoint> candidates = RandomPoints(second_size, random);
      if (first_size > 0 && second_size > 0) candidates.back() = queries.back();
      SCOPED_TRACE(testing::Message() << first_size << " by " << second_size);
      ExpectBruteForce(queries, candidates, first_size / 200 + 1);
    }
  }
}

TEST_P(DropInMatchTest, IsExactWhereHalfPrecisionIsNot) {
  Random random(2);
  // Products that differ only after the fourth digit; then negative entries.
  ExpectBruteForce(RandomPoints(70, random, 0.05), RandomPoints(700, random, 0.05));
  ExpectBruteForce(RandomPoints(70, random, 2), RandomPoints(700, random, 2));
  ExpectBruteForce(RandomPoints(70, random), RandomPoints(700, random, 1, -1));
  for (const double length : {1e-7, 512.0, 1e7}) {
    ExpectBruteForce(RandomPoints(70, random), RandomPoints(700, random, 1, length));
  }
}

TEST_P(DropInMatchTest, KeepsItsPlaceAcrossBatches) {
  if (GetParam() == Device::kCpu) GTEST_SKIP() << "only CUDA works in batches";
  Random random(3);
  ExpectBruteForce(RandomPoints(12001, random), RandomPoints(12003, random), 199);
}

TEST_P(DropInMatchTest, MatchesItselfPerfectly) {
  Points points;
  ASSERT_GT(Extract(Texture(200, 150), points), 100);
  MatchSiftData(points, points);
  for (int i = 0; i < points.numPts; ++i) {
    ASSERT_EQ(points.h_data[i].match, i);
    ASSERT_NEAR(points.h_data[i].score, 1, 1e-5);
  }
}

// A third of a pixel is about the error of a single small keypoint.
TEST_P(DropInMatchTest, RecoversAShiftATurnAScaleAndATilt) {
  constexpr Point kCentre{.x = 119.5, .y = 89.5};
  ExpectRecovered({{1, 0, 7.3, 0, 1, -4.6, 0, 0, 1}}, 0.33);
  ExpectRecovered(Similarity(kCentre, 10, 1), 0.33);
  ExpectRecovered(Similarity(kCentre, 0, 0.8), 0.33);
  ExpectRecovered(Tilt(kCentre, 40, 600), 0.6);
}

TEST_P(DropInMatchTest, MatchesARealStereoPair) {
  const auto left = FindData("frames/left.pgm");
  const auto right = FindData("frames/righ.pgm");
  if (!left || !right) GTEST_SKIP() << "frames/left.pgm and righ.pgm are not under RAYWELD_DATA";
  Points first;
  Points second;
  Extract(ReadPhoto(*left).image, first, {.thresh = 3});
  Extract(ReadPhoto(*right).image, second, {.thresh = 3});
  MatchSiftData(first, second);
  Matrix matrix{};
  int inliers = 0;
  FindHomography(first, matrix.data(), &inliers);
  EXPECT_GT(inliers, 300);  // Chance gives about ten.
}

TEST_P(DropInMatchTest, TooFewOrCollinearMatchesGiveTheIdentity) {
  const auto fit = [&](int count, int eligible, float spread) {
    Random random(4);
    std::vector<SiftPoint> values = RandomPoints(count, random);
    for (int i = 0; SiftPoint& point : values) {
      point.ypos = point.xpos + spread * point.ypos;
      point.match_xpos = point.xpos + 5;
      point.match_ypos = point.ypos;
      point.score = i++ < eligible ? 0.9F : 0.5F;
    }
    Points points(count);
    Fill(points, values);
    std::pair<Matrix, int> result;
    FindHomography(points, result.first.data(), &result.second);
    Matrix refit = kIdentity;
    ImproveHomography(points, refit.data(), 3, 0.85F, 0.95F, 10);
    EXPECT_NEAR(refit[2], eligible >= 4 && spread > 0 ? 5 : 0, 1e-2);
    return result;
  };
  EXPECT_EQ(fit(0, 0, 1), std::pair(kIdentity, 0));
  EXPECT_EQ(fit(50, 3, 1), std::pair(kIdentity, 0));
  EXPECT_EQ(fit(50, 7, 1), std::pair(kIdentity, 0));
  EXPECT_EQ(fit(50, 50, 0), std::pair(kIdentity, 0));
  EXPECT_EQ(fit(50, 8, 1).second, 50);  // Inliers are counted among all points.
}

}  // namespace
}  // namespace rayweld
