// Which images are worth matching.
#pragma once

#include <vector>

#include "rayweld/context.h"
#include "rayweld/features.h"
#include "rayweld/matching.h"

namespace rayweld {

struct RetrievalOptions {
  int similar = 30;    ///< Each image is paired with this many that look most like it,
  int successors = 3;  ///< with this many that follow it in the set,
  /// and with the most similar one of up to this many other stretches of the set. In a dense
  /// sequence, an image's own neighbours crowd a second visit to its place out of `similar`.
  int loops = 2;
};

/// Pairs with first < second, by rising first and then second. The vocabulary is drawn from the
/// images' own descriptors, which must be sorted from the strongest. Both back ends give the same
/// pairs.
std::vector<ImagePair> RetrievePairs(Context& context, const FeatureSet& features,
                                     const RetrievalOptions& options = {});

}  // namespace rayweld
