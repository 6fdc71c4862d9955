#pragma once

#include <optional>
#include <span>

#include "database.h"

namespace rayweld::stand_in {

enum class Descriptors : std::uint8_t { kRequired, kOptional };

/// Slot i holds the features of `images[i]`: all, or only so many of the largest.
FeatureSet LoadFeatures(Context& context, const Database& database,
                        std::span<const ImageRow> images, Descriptors need,
                        std::optional<int> largest = std::nullopt);

}  // namespace rayweld::stand_in
