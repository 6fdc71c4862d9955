#pragma once

#include "rayweld/features.h"

namespace rayweld::sift {

/// Throws unless the set has that slot, and buffers that fit its capacity.
void RequireSlot(const FeatureSet& features, int slot);

}  // namespace rayweld::sift
