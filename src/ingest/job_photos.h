#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "rayweld/photos.h"

namespace rayweld {

/// Checks a job's options, and gives the sorted names of its files. Throws if there are none.
std::vector<std::string> ListJobPhotos(const std::filesystem::path& folder,
                                       const PhotoOptions& options);

/// Whether a file's extension is that of a video.
bool IsClipName(const std::filesystem::path& path);

/// The sorted names of the clips in a folder and its subfolders, unless there are photos too.
std::vector<std::string> ListClipsAlone(const std::filesystem::path& folder);

struct JobPhotos {
  std::filesystem::path folder;
  std::vector<std::string> names;         ///< Sorted.
  std::filesystem::path shown = folder;   ///< For messages: where staged photos will be.
  std::map<std::string, double> times_s;  ///< Of a video's frames, by name.
};

/// The deepest folder that holds all the files. Throws if there are none.
std::filesystem::path CommonFolder(std::span<const std::filesystem::path> files);

/// As ListJobPhotos, for files that the caller has chosen.
JobPhotos NameJobPhotos(std::span<const std::filesystem::path> files, const PhotoOptions& options);
/// The same, for names within a folder.
JobPhotos NameJobPhotos(const std::filesystem::path& folder, std::vector<std::string> names,
                        const PhotoOptions& options);

}  // namespace rayweld
