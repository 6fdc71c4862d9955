#include "rayweld/retrieval.h"

#include <algorithm>
#include <vector>

#include "math/random.h"
#include "support/backend_test.h"

namespace rayweld {
namespace {

using RetrievalTest = BackendTest;
RAYWELD_ON_EVERY_BACKEND(RetrievalTest);

constexpr int kFeatures = 300;

/// Images i and i + half share a fifth of their features, up to noise, and nothing else is shared.
FeatureSet Twins(Context& context, int half) {
  Random random(8);
  std::vector<Descriptor> descriptors(std::size_t{2} * half * kFeatures);
  const std::size_t middle = descriptors.size() / 2;
  for (std::size_t i = 0; i < descriptors.size(); ++i) {
    const bool is_shared = i >= middle && i % 5 == 0;
    for (int k = 0; k < 128; ++k) {
      descriptors[i].bytes[k] =
          (is_shared ? descriptors[i - middle].bytes[k] : random.Below(70)) + random.Below(10);
    }
  }
  return {.capacity = kFeatures,
          .counts = ToDevice(context, std::vector(2 * static_cast<std::size_t>(half), kFeatures)),
          .descriptors = ToDevice(context, descriptors)};
}

TEST_P(RetrievalTest, PairsEachImageWithItsTwin) {
  constexpr int kHalf = 20;
  std::vector<ImagePair> twins;
  twins.reserve(kHalf);
  for (int image = 0; image < kHalf; ++image) twins.push_back({image, image + kHalf});
  EXPECT_EQ(RetrievePairs(context(), Twins(context(), kHalf), {.similar = 1, .successors = 0}),
            twins);
}

TEST_P(RetrievalTest, ImagesWithoutFeaturesStillGetTheirSuccessors) {
  EXPECT_THAT(RetrievePairs(context(), AllocateFeatures(context(), 3, 10), {.successors = 1}),
              testing::ElementsAre(ImagePair{0, 1}, ImagePair{1, 2}));
  EXPECT_THAT(RetrievePairs(context(), AllocateFeatures(context(), 0, 10)), testing::IsEmpty());
}

}  // namespace
}  // namespace rayweld
