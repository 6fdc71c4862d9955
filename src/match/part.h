#pragma once

#include <span>

#include "rayweld/matching.h"

namespace rayweld {

/// MatchPairs for some of a larger job's pairs. Its progress counts on from `before`.
MatchSet MatchPart(Context& context, const FeatureSet& features, std::span<const ImagePair> pairs,
                   const MatchOptions& options, const Progress& before);

}  // namespace rayweld
