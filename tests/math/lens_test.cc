#include "math/lens.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "math/reference_lens.h"

namespace rayweld {
namespace {

class LensTest : public testing::TestWithParam<LensDescription> {
 protected:
  static Camera camera() { return UnevenCamera(GetParam().lens); }

  /// On the axis, next to it, and all over the view.
  static std::vector<Vec3d> Bearings() {
    const bool is_fisheye = GetParam().lens == Lens::kOpenCvFisheye;
    std::vector<Vec3d> bearings{{0, 0, 1}, {1e-9, 0, 1}, Normalized(Vec3d{0, 1e-5, 1})};
    if (is_fisheye) bearings.push_back({0.6, -0.8, 0});
    Random random(2);
    for (int i = 0; i < 200; ++i)
      bearings.push_back(RandomBearing(random, 0, is_fisheye ? 175 : 40));
    return bearings;
  }
};
INSTANTIATE_TEST_SUITE_P(, LensTest, testing::ValuesIn(kLenses.begin(), kLenses.begin() + 6),
                         [](const auto& each) { return std::string(each.param.name); });

TEST_P(LensTest, ProjectsAsColmapDoes) {
  const Intrinsics<double> k = ToIntrinsics(camera());
  for (const Vec3d& bearing : Bearings()) {
    EXPECT_TRUE(Sees(k, bearing));
    EXPECT_LT(Norm(Project(k, 7.0 * bearing) - ReferencePixel(camera(), bearing)), 1e-9);
  }
}

TEST_P(LensTest, UnprojectsToTheBearing) {
  const Intrinsics<double> k = ToIntrinsics(camera());
  for (const Vec3d& bearing : Bearings()) {
    const Vec2d pixel = ReferencePixel(camera(), bearing);
    EXPECT_LT(Norm(Unproject(k, pixel) - bearing), 1e-12);
    // A few roundings of a float near pi.
    EXPECT_LT(Norm(Unproject(Cast<float>(k), Cast<float>(pixel)) - Cast<float>(bearing)), 2e-6);
  }
}

TEST_P(LensTest, JacobiansMatchDifferences) {
  const Intrinsics<double> k = ToIntrinsics(camera());
  constexpr double kStep = 1e-6;
  const auto expect_near = [](const Vec2d& analytic, const Vec2d& ahead, const Vec2d& behind) {
    const Vec2d numeric = (ahead - behind) / (2 * kStep);
    EXPECT_LT(Norm(analytic - numeric), 1e-6 * (1 + Norm(numeric)));  // Rounding over the step.
  };
  for (const Vec3d& bearing : Bearings()) {
    const Vec3d point = 3.0 * bearing;
    for (int axis = 0; axis < 3; ++axis) {
      const Vec3d step = kStep * Column(Identity<double, 3>(), axis);
      expect_near(Column(ProjectionJacobian(k, point), axis),
                  ReferencePixel(camera(), point + step), ReferencePixel(camera(), point - step));
    }
    for (int i = 0; i < DistortionCount(GetParam()); ++i) {
      const auto at = [&](double step) {
        Camera changed = camera();
        changed.parameters[GetParam().focal_count + 2 + i] += step;
        return ReferencePixel(changed, point);
      };
      expect_near(k.InPixels(DifferentiateImage(k, point).by_distortion[i]), at(kStep), at(-kStep));
    }
  }
}

/// tests/cli/test_lenses.py holds the pixels of all lenses against pycolmap's.
class AnyLensTest : public testing::TestWithParam<LensDescription> {
 protected:
  static Intrinsics<double> lens() {
    Camera camera = CentredCamera(GetParam().lens, 800, 600, 400);
    const int first = GetParam().focal_count + 2;
    for (int i = first; i < GetParam().parameter_count; ++i)
      camera.parameters[i] += -0.02 / Square(i - first + 1.0) * (i % 2 == 0 ? 1 : -0.5);
    if (camera.lens == Lens::kFov || camera.lens == Lens::kEucm) camera.parameters[first] = 0.6;
    return ToIntrinsics(camera);
  }

  /// Also behind a lens that sees there.
  static std::vector<Vec3d> Bearings() {
    const double most_deg = Sees(lens(), Vec3d{1, 0, -0.1}) ? 100 : 45;
    std::vector<Vec3d> bearings{{0, 0, 1}};
    Random random(3);
    for (int i = 0; i < 100; ++i) bearings.push_back(RandomBearing(random, 0, most_deg));
    return bearings;
  }
};
INSTANTIATE_TEST_SUITE_P(, AnyLensTest, testing::ValuesIn(kLenses),
                         [](const auto& each) { return std::string(each.param.name); });

TEST_P(AnyLensTest, UnprojectsWhatItProjects) {
  for (const Vec3d& bearing : Bearings()) {
    const Vec2d pixel = Project(lens(), 2.0 * bearing);
    EXPECT_LT(Norm(Unproject(lens(), pixel) - bearing), 1e-11);
    // Some roundings of a float.
    EXPECT_LT(Norm(Unproject(Cast<float>(lens()), Cast<float>(pixel)) - Cast<float>(bearing)),
              5e-6);
  }
}

TEST_P(AnyLensTest, JacobiansMatchDifferences) {
  constexpr double kStep = 1e-6;
  const auto expect_near = [](const Vec2d& analytic, const auto& at) {
    const Vec2d numeric = (at(kStep) - at(-kStep)) / (2 * kStep);
    EXPECT_LT(Norm(analytic - numeric), 1e-6 * (1 + Norm(numeric)));  // Rounding over the step.
  };
  const Intrinsics<double> k = lens();
  for (const Vec3d& bearing : Bearings()) {
    const Vec3d point = 3.0 * bearing;
    for (int axis = 0; axis < 3; ++axis) {
      expect_near(Column(ProjectionJacobian(k, point), axis), [&](double step) {
        return Project(k, point + step * Column(Identity<double, 3>(), axis));
      });
    }
    for (int i = 0; i < DistortionCount(GetParam()); ++i) {
      expect_near(k.InPixels(DifferentiateImage(k, point).by_distortion[i]), [&](double step) {
        Intrinsics<double> changed = k;
        changed.distortion[i] += step;
        return Project(changed, point);
      });
    }
  }
}

TEST(ProjectionTest, AnErrorInAPanoramaIsMeasuredOnTheSphere) {
  const auto k = ToIntrinsics(CentredCamera(Lens::kEquirectangular, 3600, 1800, 0));
  const auto miss = [&](const Vec2d& from, const Vec2d& to) {
    return Norm(Miss(k, Unproject(k, from), to));
  };
  EXPECT_NEAR(miss({3599, 899.5}, {0, 899.5}), 1, 1e-9);   // Across the seam.
  EXPECT_NEAR(miss({100, 299.5}, {102, 299.5}), 1, 1e-9);  // At 60° of latitude.
}

TEST(ProjectionTest, AFisheyeSpacesAnglesEvenly) {
  const auto k = ToIntrinsics(CentredCamera(Lens::kOpenCvFisheye, 1, 1, 300));
  EXPECT_NEAR(Project(k, Vec3d{std::sqrt(3.0), 0, 1})[0], 300 * Radians(60), 1e-9);
  EXPECT_NEAR(Project(k, Vec3d{0, -1, -1})[1], -300 * Radians(135), 1e-9);
}

TEST(ProjectionTest, OnlyAFisheyeSeesBehindItself) {
  EXPECT_FALSE(Sees(ToIntrinsics(UnevenCamera(Lens::kOpenCv)), Vec3d{1, 0, -1}));
  EXPECT_TRUE(Sees(ToIntrinsics(WideFisheye()), Vec3d{1, 0, -1}));
  EXPECT_FALSE(Sees(ToIntrinsics(WideFisheye()), Vec3d{0, 0, -1}));
}

TEST(ProjectionTest, MagnifiesAsTheTextbookSays) {
  const Vec3d at_60_deg{std::sqrt(0.75), 0, 0.5};
  EXPECT_NEAR(Magnification(Intrinsics<double>{}, at_60_deg), 8, 1e-12);  // 1 / cos³ t
  EXPECT_NEAR(Magnification(Intrinsics<double>{.projection = Projection::kEquidistant}, at_60_deg),
              Radians(60) / std::sqrt(0.75), 1e-12);  // t / sin t
}

}  // namespace
}  // namespace rayweld
