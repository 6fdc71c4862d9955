#pragma once

#include <filesystem>
#include <string_view>

namespace rayweld {

/// Writes a temporary file beside `path` and renames it, so that a reader finds the old contents
/// or all of the new ones. Every file that the library writes appears in this way.
void WriteWholeFile(const std::filesystem::path& path, std::string_view bytes);

/// Creates a folder and its parents, and throws kUnwritableOutput unless files can be made in it.
void PrepareOutputFolder(const std::filesystem::path& folder);

}  // namespace rayweld
