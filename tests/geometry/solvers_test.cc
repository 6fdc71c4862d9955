#include <gtest/gtest.h>

#include <algorithm>

#include "geometry/two_view_models.h"
#include "geometry/two_view_scene.h"

namespace rayweld {
namespace {

constexpr int kScenes = 300;

template <std::size_t kCount>
std::array<Correspondence, kCount> OnPlanes(const TwoViewScene& scene) {
  const Intrinsics<float> k = Cast<float>(ToIntrinsics(scene.camera));
  std::array<Correspondence, kCount> sample{};
  for (std::size_t i = 0; i < kCount; ++i) {
    sample[i] = {.first = Unproject(k, Vec2f{scene.pixels[i].first}).entries,
                 .second = Unproject(k, Vec2f{scene.pixels[i].second}).entries};
  }
  return sample;
}

/// In how many scenes one solution is the true matrix, up to scale and single precision.
template <class Model, class Truth>
int CountSolved(double relief, const Truth& truth_of) {
  int solved = 0;
  for (int seed = 0; seed < kScenes; ++seed) {
    const TwoViewScene scene({.inliers = 7, .relief = relief, .seed = static_cast<unsigned>(seed)});
    const Mat3f truth = Cast<float>(Normalized(truth_of(scene.second_from_first)));
    const auto models = Model::Solve(OnPlanes<Model::kSampleSize>(scene));
    float nearest = 1;
    for (int i = 0; i < models.count; ++i) {
      const Mat3f found = Normalized(models.values[i].matrix);
      nearest = std::min({nearest, Norm(found - truth), Norm(found + truth)});
    }
    solved += nearest < 5e-3F ? 1 : 0;
  }
  return solved;
}

Mat3d TrueEssential(const Rigid3d& motion) { return Skew(motion.translation) * motion.rotation; }

// The few misses are ill-conditioned samples, which cost RANSAC one trial each.
TEST(MinimalSolverTest, FivePointFindsTheTrueMotion) {
  EXPECT_GE(CountSolved<Essential>(1, TrueEssential), 0.85 * kScenes);
}

TEST(MinimalSolverTest, SevenPointFindsTheTrueMatrix) {
  EXPECT_GE(CountSolved<Fundamental>(1, TrueEssential), 0.97 * kScenes);
}

TEST(MinimalSolverTest, FourPointFindsThePlanesHomography) {
  const auto truth = [](const Rigid3d& motion) {
    return motion.rotation + motion.translation * Mat<double, 1, 3>{0, 0, 1.0 / 5};
  };
  EXPECT_GE(CountSolved<Homography>(0, truth), 0.97 * kScenes);
}

template <class Model>
void ExpectDerivativesMatchDifferences(double relief) {
  const TwoViewScene scene({.inliers = 8, .noise_px = 3, .relief = relief, .seed = 5});
  const auto models = Model::Solve(OnPlanes<Model::kSampleSize>(scene));
  ASSERT_GT(models.count, 0);
  const Model model = models.values[0];
  const Correspondence c = OnPlanes<8>(scene)[7];
  for (int k = 0; k < Model::kFreedoms; ++k) {
    constexpr float kStep = 1e-3F;
    Vec<float, Model::kFreedoms> step{};
    step[k] = kStep;
    const auto numeric =
        (model.Moved(step).Residual(c).value - model.Moved(-step).Residual(c).value) / (2 * kStep);
    const auto analytic = model.Residual(c).by_matrix * Vec<float, 9>{model.Tangents()[k].entries};
    // Rounding of 1e-7 over the step, and the step's square.
    EXPECT_LT(Norm(numeric - analytic), 1e-3F * (1 + Norm(analytic))) << "freedom " << k;
  }
}

TEST(TwoViewModelTest, DerivativesMatchDifferences) {
  ExpectDerivativesMatchDifferences<Homography>(0);
  ExpectDerivativesMatchDifferences<Fundamental>(1);
  ExpectDerivativesMatchDifferences<Essential>(1);
}

}  // namespace
}  // namespace rayweld
