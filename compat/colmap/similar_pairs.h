#pragma once

#include <span>
#include <vector>

#include "database.h"

namespace rayweld::stand_in {

/// Pairs each image with the `neighbours` others that look most like it. A pair may come twice.
std::vector<ImagePair> SimilarPairs(Context& context, const Database& database,
                                    std::span<const ImageRow> images, int neighbours);

}  // namespace rayweld::stand_in
