#pragma once

#include <filesystem>

#include "rayweld/photos.h"

namespace rayweld {

/// Writes one web page that needs no network and stays under 10 MB: a large job's points, pairs,
/// thumbnails and rows are thinned, and the page says so.
void WriteReportPage(const std::filesystem::path& path, const PhotoReconstruction& job);

}  // namespace rayweld
