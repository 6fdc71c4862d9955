// Checks on output files, made before the work begins.
#pragma once

#include <filesystem>

namespace rayweld::cli {

/// Throws if writing `output` would replace `kept`, under any of its names.
void RequireDifferent(const std::filesystem::path& kept, const std::filesystem::path& output);

}  // namespace rayweld::cli
