// The WGS84 ellipsoid, which needs no PROJ. The rest is declared in rayweld/alignment.h.
#pragma once

#include <optional>
#include <span>

#include "rayweld/alignment.h"

namespace rayweld {

/// Whether enough have an altitude for those to be used.
bool HaveHeights(std::span<const std::optional<GpsFix>> fixes);

/// The fix nearest to the median of all. It has an altitude if they HaveHeights.
std::optional<GpsFix> MostCentral(std::span<const std::optional<GpsFix>> fixes);

}  // namespace rayweld
