// A hidden list names every file that commits have written, so that a later one removes those and
// no others. It grows before the folder changes and shrinks afterwards, and so holds at any moment.
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <string>
#include <system_error>

#include "io/files.h"
#include "io/hidden_folder.h"
#include "io/staged_file.h"
#include "rayweld/files.h"

namespace rayweld {
namespace {

namespace fs = std::filesystem;
using Names = std::set<fs::path>;

constexpr std::string_view kListName = ".rayweld-written";

bool StaysInside(const fs::path& name) {
  return !name.empty() && name.is_relative() && std::ranges::count(name, fs::path("..")) == 0 &&
         name.native().find('\0') == std::string::npos;
}

/// In the one spelling that the list uses.
fs::path Checked(const fs::path& name, const fs::path& folder) {
  Require(StaysInside(name), "the name {} leads out of {}; use a name within it", name.string(),
          folder.string());
  const fs::path normal = name.lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

bool StartsWith(const fs::path& name, const fs::path& start) {
  return std::ranges::mismatch(start, name).in1 == start.end();
}

Names ReadList(const fs::path& folder) {
  Names names;
  std::ifstream list(folder / kListName);
  for (std::string name; std::getline(list, name, '\0');) {
    if (StaysInside(name)) names.insert(name);
  }
  return names;
}

void WriteList(const fs::path& folder, const Names& names) {
  std::string list;
  for (const fs::path& name : names) list.append(name).push_back('\0');
  WriteWholeFile(folder / kListName, list);
}

/// The result is in place by now, and a list that names files which are gone does no harm.
void ShortenList(const fs::path& folder, const Names& names) try {
  WriteList(folder, names);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch)
}

/// Follows `name` through real folders only, and returns the start of it that is something else:
/// a file or a link. Throws if a folder on the way may not be changed.
std::optional<fs::path> FirstNonFolder(const fs::path& folder, const fs::path& name) {
  fs::path start;
  for (const fs::path& part : name) {
    const fs::path parent = folder / start;
    start /= part;
    const fs::file_status status = fs::symlink_status(folder / start);
    if (access(parent.c_str(), W_OK | X_OK) != 0) FailToWrite(parent);
    if (fs::is_directory(status)) continue;
    return fs::exists(status) ? std::optional(start) : std::nullopt;
  }
  return std::nullopt;
}

/// The originals stay until the result that they belong to is replaced.
std::vector<fs::path> KeepCopies(const fs::path& folder, const Names& names) {
  fs::path keep;
  for (int i = 1; keep.empty() || fs::exists(fs::symlink_status(keep)); ++i) {
    keep = folder / fmt::format("replaced-{}", i);
  }
  std::vector<fs::path> copies;
  for (const fs::path& name : names) {
    const fs::path& copy = copies.emplace_back(keep / name);
    fs::create_directories(copy.parent_path());
    std::error_code no_links;
    fs::create_hard_link(folder / name, copy, no_links);
    if (no_links) fs::copy(folder / name, copy, fs::copy_options::copy_symlinks);
  }
  return copies;
}

/// Removes the folders on the way to `name` that are empty.
void Prune(const fs::path& folder, const fs::path& name) {
  for (fs::path parent = name.parent_path(); !parent.empty(); parent = parent.parent_path()) {
    if (rmdir((folder / parent).c_str()) != 0) break;
  }
}

/// Moves a file, or merges a folder into one that is there.
void Move(const fs::path& from, const fs::path& to) {
  if (fs::is_directory(from) && fs::is_directory(to)) {
    for (const fs::path& entry : Names(fs::directory_iterator(from), {})) {
      Move(entry, to / entry.filename());
    }
    return;
  }
  std::error_code error;
  fs::rename(from, to, error);
  if (error != std::errc::cross_device_link) {
    if (error) FailToWrite(to, error);
  } else if (fs::is_directory(from)) {
    fs::create_directory(to);
    Move(from, to);
  } else {
    WriteWholeFile(to, InputFile(from).All());
  }
}

/// Each subfolder changes out of sight, so that what remains is one rename for each top entry.
void Replace(const fs::path& folder, const Names& leaving) {
  const fs::path stage = folder / kStageName;
  Names tops;
  for (const auto& entry : fs::directory_iterator(stage)) tops.insert(entry.path().filename());
  for (const fs::path& name : leaving) tops.insert(*name.begin());

  std::map<fs::path, HiddenFolder> subfolders;
  for (const fs::path& top : tops) {
    if (!fs::is_directory(fs::symlink_status(folder / top))) continue;
    const fs::path hiding_place = stage / (".rayweld-old-" + top.string());
    const fs::path& path =
        subfolders.try_emplace(top, folder / top, hiding_place).first->second.path();
    std::vector<fs::path> removed;
    for (const fs::path& name : leaving) {
      if (!StartsWith(name, top) || fs::is_regular_file(stage / name)) continue;
      fs::remove(path / removed.emplace_back(name.lexically_relative(top)));
    }
    if (fs::exists(stage / top)) Move(stage / top, path);
    for (const fs::path& name : removed) Prune(path, name);
  }
  for (auto& [top, subfolder] : subfolders) subfolder.Reveal();
  for (const fs::path& top : tops) {
    const fs::file_status staged = fs::status(stage / top);
    if (subfolders.contains(top)) {
      if (!fs::exists(staged)) rmdir((folder / top).c_str());
      continue;
    }
    if (leaving.contains(top) && !fs::is_regular_file(staged)) fs::remove(folder / top);
    if (fs::exists(staged)) Move(stage / top, folder / top);
  }
}

void RemoveStage(const fs::path& folder) {
  std::error_code stays;
  fs::remove_all(folder / kStageName, stays);
}

}  // namespace

StagedFolder::StagedFolder(const fs::path& folder)
    : folder_(folder), lock_(folder), written_(ReadList(folder)) {
  std::error_code error;
  fs::remove_all(folder_ / kStageName, error);  // Of a run that was killed.
  if (error) FailToWrite(folder_, error);
}

StagedFolder::~StagedFolder() { RemoveStage(folder_); }

fs::path StagedFolder::Stage(const fs::path& name) {
  const fs::path path = folder_ / kStageName / Checked(name, folder_);
  PrepareOutputFolder(path.parent_path());
  return path;
}

bool StagedFolder::Wrote(const fs::path& name) const {
  const fs::path start = Checked(name, folder_);
  const auto next = written_.lower_bound(start);
  return next != written_.end() && StartsWith(*next, start);
}

void StagedFolder::Retire(const fs::path& name) {
  const fs::path start = Checked(name, folder_);
  std::error_code missing;
  if (fs::is_regular_file(folder_ / start, missing)) retired_.insert(start);
  for (auto next = written_.lower_bound(start); next != written_.end() && StartsWith(*next, start);
       ++next) {
    retired_.insert(*next);
  }
}

std::vector<fs::path> StagedFolder::Commit() try {
  const fs::path folder = fs::canonical(folder_);
  const fs::path stage = folder / kStageName;
  fs::create_directory(stage);
  Names arriving;
  Names leaving;
  for (const auto& entry : fs::recursive_directory_iterator(stage)) {
    const fs::path name = entry.path().lexically_relative(stage);
    if (const auto obstacle = FirstNonFolder(folder, name)) {
      leaving.insert(*obstacle);
    } else if (!entry.is_directory() && fs::is_directory(folder / name)) {
      Fail(ErrorKind::kUnwritableOutput, "{} is a folder; move it, or choose another output folder",
           (folder_ / name).string());
    }
    if (!entry.is_directory()) arriving.insert(name);
  }
  for (const fs::path& name : retired_) {
    if (FirstNonFolder(folder, name) == name) leaving.insert(name);
  }

  Names foreign;
  std::ranges::set_difference(leaving, written_, std::inserter(foreign, foreign.end()));
  std::vector<fs::path> kept = KeepCopies(folder_, foreign);
  const Names earlier = written_;
  written_.insert(arriving.begin(), arriving.end());
  if (written_ != earlier) WriteList(folder_, written_);
  Replace(folder, leaving);
  const auto is_gone = [&](const fs::path& name) {
    return !arriving.contains(name) && (retired_.contains(name) || leaving.contains(name));
  };
  RemoveStage(folder);
  if (std::erase_if(written_, is_gone) > 0) ShortenList(folder_, written_);
  retired_.clear();
  return kept;
} catch (const fs::filesystem_error& error) {
  FailToWrite(error.path2().empty() ? error.path1() : error.path2(), error.code());
}

}  // namespace rayweld
