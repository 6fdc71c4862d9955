#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "math/matrix.h"
#include "rayweld/model.h"

namespace rayweld {

enum class WorldUp : std::uint8_t { kMinusY, kZ };

/// As WriteTransforms, which turns -y into z, for a model that may have z up already.
void WriteTransformsFrom(const std::filesystem::path& out, const Model& model, WorldUp up);

/// The text of its JSON file. The points of sparse_pc.ply are to be turned by NerfFromWorld.
std::string TransformsText(const std::filesystem::path& out, const Model& model, WorldUp up,
                           std::string (*depth_file_of)(const View&));
Mat3d NerfFromWorld(WorldUp up);

}  // namespace rayweld
