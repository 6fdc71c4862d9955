// What a surveyor takes from a dense cloud.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "rayweld/dense.h"
#include "rayweld/files.h"
#include "rayweld/georeference.h"

namespace rayweld {

inline constexpr std::array kMapProducts{"fused.las", "height.tif", "ortho.tif",
                                         "height.tif.aux.xml", "ortho.tif.aux.xml"};

/// A model that is only east, north and up goes onto its UTM zone. Returns why it could not.
std::optional<std::string> StageMapProducts(const PointCloud& cloud, const Georeference& fit,
                                            StagedFolder& out);

}  // namespace rayweld
