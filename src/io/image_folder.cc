// A folder of images that rayweld writes has a hidden list of them beside it, so that a later run
// replaces those and nothing else.
#include <algorithm>
#include <fstream>
#include <set>

#include "io/files.h"
#include "rayweld/files.h"

namespace rayweld {
namespace {

namespace fs = std::filesystem;

bool IsWithin(const fs::path& inner, const fs::path& outer) {
  std::error_code missing;
  const fs::path real = fs::canonical(outer, missing);
  if (missing) return false;
  const fs::path path = fs::weakly_canonical(inner);
  return std::mismatch(real.begin(), real.end(), path.begin(), path.end()).first == real.end();
}

bool StaysInside(const fs::path& name) {
  return !name.empty() && name.is_relative() && std::ranges::count(name, fs::path("..")) == 0;
}

std::set<std::string> EarlierImages(const fs::path& folder) {
  std::set<std::string> names;
  std::ifstream list(ImageListOf(folder));
  for (std::string name; std::getline(list, name, '\0');) {
    if (StaysInside(name)) names.insert(name);
  }
  return names;
}

}  // namespace

fs::path ImageListOf(const fs::path& folder) {
  return folder.parent_path() / (".rayweld-" + folder.filename().string());
}

void CheckImageFolder(const fs::path& folder, const fs::path& input) {
  if (IsWithin(input, folder)) {
    Fail(ErrorKind::kUnwritableOutput,
         "the new images would go into {}, which holds the input; choose another output folder",
         folder.string());
  }
  if (fs::exists(folder) && !fs::is_empty(folder) && !fs::exists(ImageListOf(folder))) {
    Fail(ErrorKind::kUnwritableOutput,
         "{} holds files that rayweld did not write; move them, or choose another output folder",
         folder.string());
  }
}

void ClaimImageFolder(const fs::path& folder, const fs::path& input,
                      std::span<const std::string> names) {
  CheckImageFolder(folder, input);
  const std::set<std::string> earlier = EarlierImages(folder);
  std::string list;
  for (const std::string& name : names) {
    Require(StaysInside(name), "the image name {} leads out of {}; use a name within it", name,
            folder.string());
    if (!earlier.contains(name) && fs::exists(folder / name)) {
      Fail(ErrorKind::kUnwritableOutput,
           "{} is not from rayweld; move it, or choose another output folder",
           (folder / name).string());
    }
    list.append(name).push_back('\0');
  }
  for (const std::string& name : earlier) fs::remove(folder / name);
  for (const std::string& name : names) PrepareOutputFolder((folder / name).parent_path());
  WriteWholeFile(ImageListOf(folder), list);
}

}  // namespace rayweld
