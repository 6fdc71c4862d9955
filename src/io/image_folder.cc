#include "io/image_folder.h"

#include <algorithm>

#include "runtime/require.h"

namespace rayweld {

namespace fs = std::filesystem;

fs::path MarkOf(const fs::path& folder) {
  return folder.parent_path() / (".rayweld-" + folder.filename().string());
}

bool IsWithin(const fs::path& inner, const fs::path& outer) {
  std::error_code missing;
  const fs::path real = fs::canonical(outer, missing);
  if (missing) return false;
  const fs::path path = fs::weakly_canonical(inner, missing);
  return std::ranges::mismatch(real, path).in1 == real.end();
}

void CheckImageFolder(const fs::path& folder, const fs::path& input) {
  if (IsWithin(input, folder)) {
    Fail(ErrorKind::kUnwritableOutput,
         "the new images would go into {}, which holds the input; choose another output folder",
         folder.string());
  }
  std::error_code missing;
  if (fs::exists(folder, missing) && !fs::is_empty(folder, missing) &&
      !fs::exists(MarkOf(folder), missing)) {
    Fail(ErrorKind::kUnwritableOutput,
         "{} holds files that rayweld did not write; move them, or choose another output folder",
         folder.string());
  }
}

fs::path StageImageFolder(StagedFolder& out, const fs::path& name,
                          std::span<const std::string> images) {
  out.Retire(name);
  WriteWholeFile(out.Stage(MarkOf(name)), "");
  for (const std::string& image : images) out.Stage(name / image);
  return out.Stage(name);
}

}  // namespace rayweld
