#include "rayweld/mapper.h"

#include <algorithm>

#include "rayweld/pose_error.h"
#include "sfm/matched_scene.h"
#include "support/backend_test.h"

namespace rayweld {
namespace {

using testing::Each;
using testing::Field;
using testing::IsEmpty;
using testing::SizeIs;
using testing::StartsWith;

using MapperTest = BackendTest;
RAYWELD_ON_EVERY_BACKEND(MapperTest);

double WorstPairDeg(const Model& model, const Model& truth) {
  return ComparePoses(model, truth).pair_errors_deg.back();
}

TEST_P(MapperTest, RecoversCamerasLensAndPoints) {
  MatchedScenes scenes;
  scenes.Add({});
  const Mapping mapping = scenes.Map(context());
  ASSERT_THAT(mapping.models, SizeIs(1));
  const Model& model = mapping.models[0];
  EXPECT_THAT(model.views, SizeIs(8));
  EXPECT_THAT(mapping.unregistered, IsEmpty());
  // The noise is 0.016° a ray, but the principal point trades against rotation.
  EXPECT_LT(WorstPairDeg(model, scenes.truth()), 0.2);
  EXPECT_NEAR(model.cameras[0].parameters[0], MatchedScenes::kFocal, 3);
  EXPECT_NEAR(model.cameras[0].parameters[3], -0.06, 0.005);

  int pure_points = 0;
  for (std::size_t point = 0; point < model.points.size(); ++point) {
    const auto track = model.track(point);
    const auto is_same = [&](const Observation& seen) { return seen.feature == track[0].feature; };
    pure_points += std::ranges::all_of(track, is_same) ? 1 : 0;
  }
  EXPECT_GT(pure_points, 0.95 * MatchedScenes::kPoints);
}

TEST_P(MapperTest, MapsTwoViews) {
  MatchedScenes scenes;
  scenes.Add({.views = 2, .step_deg = 20});
  const Mapping mapping = scenes.Map(context());
  ASSERT_THAT(mapping.models, SizeIs(1));
  EXPECT_GT(mapping.models[0].points.size(), 120);  // Of about 160 true matches.
  EXPECT_LT(WorstPairDeg(mapping.models[0], scenes.truth()), 2);
}

TEST_P(MapperTest, KeepsScenesApartAndPutsTheLargerFirst) {
  MatchedScenes scenes;
  scenes.Add({.views = 5});
  scenes.Add({.views = 7});
  scenes.Add({.views = 1});
  for (int view = 0; view < 5; ++view) {
    scenes.AddFalsePair(view, 5 + view);
    scenes.AddFalsePair(view, 12);
  }
  const Mapping mapping = scenes.Map(context());
  ASSERT_THAT(mapping.models, SizeIs(2));
  EXPECT_THAT(mapping.models[0].views, SizeIs(7));
  EXPECT_THAT(mapping.models[1].views, SizeIs(5));
  for (const Model& model : mapping.models) EXPECT_LT(WorstPairDeg(model, scenes.truth()), 0.3);
  EXPECT_THAT(mapping.unregistered, testing::ElementsAre(Field(&LeftOut::name, "12")));
}

TEST_P(MapperTest, GivesNoModelForAPan) {
  MatchedScenes scenes;
  scenes.Add({.step_deg = 3, .radius = 0});
  const Mapping mapping = scenes.Map(context());
  EXPECT_THAT(mapping.models, IsEmpty());
  EXPECT_THAT(mapping.unregistered, SizeIs(8));
}

TEST_P(MapperTest, SaysWhenImagesShareNothing) {
  MatchedScenes scenes;
  scenes.Add({.views = 1});
  scenes.Add({.views = 1});
  const Mapping mapping = scenes.Map(context());
  EXPECT_THAT(mapping.models, IsEmpty());
  ASSERT_THAT(mapping.unregistered, SizeIs(2));
  EXPECT_THAT(mapping.unregistered, Each(Field(&LeftOut::reason, StartsWith("no overlap"))));
}

}  // namespace
}  // namespace rayweld
