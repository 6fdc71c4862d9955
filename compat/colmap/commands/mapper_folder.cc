#include "commands/mapper_folder.h"

#include <algorithm>
#include <array>
#include <set>
#include <string>

#include "rayweld/error.h"
#include "rayweld/model_io.h"
#include "rayweld/output_folder.h"

namespace rayweld::stand_in {
namespace {

namespace fs = std::filesystem;

constexpr std::array kTables{"cameras.bin", "images.bin", "points3D.bin"};

bool IsNumber(const std::string& name) {
  return name.find_first_not_of("0123456789") == std::string::npos;
}

/// The first release kept no list here. Its models have the database's images and features, and
/// none of the files that COLMAP puts beside the three tables.
bool IsFromFirstRelease(const fs::path& folder, std::span<const ImageRow> images) try {
  std::error_code missing;
  for (const char* name : {"project.ini", "rigs.bin", "frames.bin"}) {
    if (fs::exists(folder / name, missing)) return false;
  }
  if (!fs::exists(folder / kTables.front(), missing)) return false;
  const Model model = ReadModel(folder);
  return !model.points.empty() && std::ranges::all_of(model.views, [&](const View& view) {
    const auto row = std::ranges::lower_bound(images, view.id, {}, &ImageRow::id);
    return row != images.end() && row->id == view.id && row->name == view.name &&
           row->features == std::ssize(view.pixels);
  });
} catch (const Error&) {
  return false;
}

bool IsOwnModel(const StagedFolder& out, const fs::path& name) try {
  CheckModelFolder(out, name);
  return out.Wrote(name);
} catch (const Error&) {
  return false;
}

void RewriteModel(const fs::path& folder, const Model& model) {
  const fs::path real = fs::canonical(folder);
  if (IsNumber(real.filename()) && fs::exists(real.parent_path() / ".rayweld-written")) {
    StagedFolder out(real.parent_path(), {.foreign_files = ForeignFiles::kRefuse});
    if (IsOwnModel(out, real.filename())) {
      StageModel(out, real.filename(), model);
      out.Commit();
      return;
    }
  }
  WriteModel(folder, model);
}

}  // namespace

void RetireModels(StagedFolder& out, std::span<const ImageRow> images) {
  std::set<std::string> names{"0"};
  for (const fs::directory_entry& entry : fs::directory_iterator(out.folder())) {
    const std::string name = entry.path().filename();
    if (IsNumber(name) && fs::is_directory(entry.symlink_status())) names.insert(name);
  }
  const bool has_list = out.Wrote("0");
  for (const fs::path name : names) {
    if (!has_list && IsFromFirstRelease(out.folder() / name, images)) {
      for (const char* table : kTables) out.Adopt(name / table);
    }
    CheckModelFolder(out, name);
    for (const char* table : kTables) out.Retire(name / table);
  }
}

void WriteChangedModel(Call& call, const fs::path& input, const fs::path& output,
                       const Model& model) {
  std::error_code missing;
  fs::equivalent(input, output, missing) ? RewriteModel(output, model) : WriteModel(output, model);
  for (const std::string& warning : WarnOfTrainerCaches(output)) call.Warn(warning);
}

}  // namespace rayweld::stand_in
