// A folder of images that rayweld made from its input. An empty hidden file beside it marks it, so
// that a later run does not take them for photos.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "rayweld/files.h"

namespace rayweld {

std::filesystem::path MarkOf(const std::filesystem::path& folder);

/// By their real paths. A folder is within itself.
bool IsWithin(const std::filesystem::path& inner, const std::filesystem::path& outer);

/// Throws kUnwritableOutput unless new images may go into `folder`: it must be missing, empty or
/// marked, and must not hold `input`.
void CheckImageFolder(const std::filesystem::path& folder, const std::filesystem::path& input);

/// Retires the images of an earlier run, and stages the folder, its mark and the subfolders that
/// `images` need. Returns its place.
std::filesystem::path StageImageFolder(StagedFolder& out, const std::filesystem::path& name,
                                       std::span<const std::string> images);

}  // namespace rayweld
