#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "rayweld/model.h"

namespace rayweld {

enum class WorldUp : std::uint8_t { kMinusY, kZ };

/// As WriteTransforms, which turns -y into z, for a model that may have z up already.
void WriteTransformsFrom(const std::filesystem::path& out, const Model& model, WorldUp up,
                         std::string (*depth_file_of)(const View&) = nullptr);

}  // namespace rayweld
