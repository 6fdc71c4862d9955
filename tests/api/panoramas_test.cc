#include <vector>

#include "api/user.h"
#include "rayweld/extraction.h"
#include "rayweld/synthetic.h"

namespace user {
namespace {

using namespace rayweld;

TEST_F(Api, PanoramasAreRecognisedAsFarAsTheRuleAllows) {
  RenderCapture(context(), folder().path(),
                {.photos = 2,
                 .cameras = {CentredCamera(Lens::kEquirectangular, 640, 320, 0),
                             CentredCamera(Lens::kSimplePinhole, 640, 320, 500)}});
  const auto found = [&](Panoramas rule) {
    std::vector<bool> is_panorama;
    ExtractFromPhotos(context(), folder().path(), ListPhotos(folder().path()),
                      {.sift = {.max_features = 50}, .panoramas = rule},
                      [&](const ExtractedPhoto& photo) {
                        EXPECT_EQ(photo.features.keypoints.size(), 50);
                        EXPECT_FALSE(photo.metadata.is_partial_panorama);
                        is_panorama.push_back(photo.metadata.is_panorama);
                      });
    return is_panorama;
  };
  EXPECT_EQ(found(Panoramas::kRecognised), (std::vector{true, false}));
  EXPECT_EQ(found(Panoramas::kTagged), (std::vector{false, false}));
  EXPECT_EQ(found(Panoramas::kAll), (std::vector{true, true}));
}

}  // namespace
}  // namespace user
