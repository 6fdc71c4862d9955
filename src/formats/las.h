// ASPRS's LAS 1.4 point clouds.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "math/matrix.h"
#include "rayweld/model.h"

namespace rayweld {

/// Writes `positions` with the colours of `points`, in steps of 0.0001 from `offset`. That leaves
/// out strays over 200,000 units away. `wkt` names their coordinate system, unless it is empty.
void WriteLas(const std::filesystem::path& path, std::span<const Vec3d> positions,
              std::span<const Point> points, const Vec3d& offset, std::string_view wkt);

}  // namespace rayweld
