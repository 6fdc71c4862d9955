// Pre-emptive matching (Wu, 2013): the matches among two images' few largest features tell whether
// they overlap, at a thousandth of the cost of matching them in full.
#include "similar_pairs.h"

#include <algorithm>
#include <functional>

#include "flags.h"
#include "load.h"

namespace rayweld::stand_in {

std::vector<ImagePair> SimilarPairs(Context& context, const Database& database,
                                    std::span<const ImageRow> images, int neighbours) {
  constexpr int kLargest = 256;
  if (neighbours < 1) Refuse("the number of images to retrieve is {}; pass 1 or more", neighbours);
  const auto count = static_cast<int>(images.size());
  if (neighbours >= count - 1) return ExhaustivePairs(count);
  const FeatureSet features =
      LoadFeatures(context, database, images, Descriptors::kRequired, kLargest);

  // For each image, a heap of (matches, other image) with the weakest on top.
  std::vector<std::vector<std::pair<int, int>>> best(count);
  const auto offer = [&](int image, int other, int matches) {
    auto& heap = best[image];
    heap.emplace_back(matches, other);
    std::ranges::push_heap(heap, std::greater{});
    if (std::ssize(heap) <= neighbours) return;
    std::ranges::pop_heap(heap, std::greater{});
    heap.pop_back();
  };
  std::vector<ImagePair> pairs;
  for (int first = 0; first + 1 < count; ++first) {
    pairs.clear();
    for (int second = first + 1; second < count; ++second) pairs.push_back({first, second});
    const std::vector<int> offsets = ToHost(context, MatchPairs(context, features, pairs).offsets);
    for (std::size_t p = 0; p < pairs.size(); ++p) {
      offer(first, pairs[p].second, offsets[p + 1] - offsets[p]);
      offer(pairs[p].second, first, offsets[p + 1] - offsets[p]);
    }
  }
  pairs.clear();
  for (int image = 0; image < count; ++image) {
    for (const auto& [matches, other] : best[image]) pairs.push_back({image, other});
  }
  return pairs;
}

}  // namespace rayweld::stand_in
