// COLMAP's depth and normal maps: "width&height&channels&", and then a plane of floats for each
// channel.
#pragma once

#include <filesystem>
#include <span>

#include "runtime/host/array.h"

namespace rayweld::colmap {

struct MapShape {
  int width = 0;
  int height = 0;
  int channels = 1;
};

/// In memory, a pixel's channels lie side by side.
void WriteDenseMap(const std::filesystem::path& path, const MapShape& shape,
                   std::span<const float> values);
HostArray<float> ReadDenseMap(const std::filesystem::path& path, const MapShape& shape);

}  // namespace rayweld::colmap
