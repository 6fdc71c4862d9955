#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace rayweld {

/// Writes a temporary file beside `path` and renames it, so that a reader finds the old contents
/// or all of the new ones. Every file that the library writes appears in this way.
void WriteWholeFile(const std::filesystem::path& path, std::string_view bytes);

/// Creates a folder and its parents, and throws kUnwritableOutput unless files can be made in it.
void PrepareOutputFolder(const std::filesystem::path& folder);

/// Throws kUnwritableOutput unless new images may go into `folder`: it must be missing, empty or
/// claimed before, and must not hold `input`.
void CheckImageFolder(const std::filesystem::path& folder, const std::filesystem::path& input);

/// Makes the check, removes the images of the last claim, and notes the relative names of the next
/// ones in a hidden file beside the folder. ListPhotos passes over a claimed subfolder.
void ClaimImageFolder(const std::filesystem::path& folder, const std::filesystem::path& input,
                      std::span<const std::string> names);

}  // namespace rayweld
