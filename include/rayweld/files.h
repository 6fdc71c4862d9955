// Output that appears whole or not at all; see docs/faults.md.
#pragma once

#include <filesystem>
#include <set>
#include <string_view>
#include <vector>

namespace rayweld {

/// A reader finds the old contents of `path` or all of the new ones. Every file that the library
/// writes appears in this way. A device or a pipe, such as /dev/null, is simply written to.
void WriteWholeFile(const std::filesystem::path& path, std::string_view bytes);

/// Creates a folder and its parents, and throws kUnwritableOutput unless files can be made in it.
void PrepareOutputFolder(const std::filesystem::path& folder);

/// Keeps rayweld's other writers out of a folder until it is destroyed or the process ends.
class FolderLock {
 public:
  /// Prepares the folder. Throws kUnwritableOutput if another lock holds it for two more seconds.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_ = -1;
};

/// New files for a folder, which gather in a hidden place and then replace an earlier result
/// together. Until Commit the folder is locked and unchanged. Names are relative to it.
class StagedFolder {
 public:
  explicit StagedFolder(const std::filesystem::path& folder);
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;
  /// Discards what was not committed.
  ~StagedFolder();

  const std::filesystem::path& folder() const { return folder_; }

  /// Where to write what is to become `name`. The folder that holds it exists.
  std::filesystem::path Stage(const std::filesystem::path& name);

  /// Whether an earlier Commit wrote `name`, or a file within it.
  bool Wrote(const std::filesystem::path& name) const;

  /// Makes Commit take away a file, or those within a folder that an earlier Commit wrote.
  void Retire(const std::filesystem::path& name);

  /// A file in the way that no Commit wrote is moved into a new subfolder, such as `replaced-1`.
  /// Returns where such files are now.
  std::vector<std::filesystem::path> Commit();

 private:
  std::filesystem::path folder_;
  FolderLock lock_;
  std::set<std::filesystem::path> written_;
  std::set<std::filesystem::path> retired_;
};

}  // namespace rayweld
