#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace rayweld {

/// A path under $RAYWELD_DATA, if it exists. A test that needs it skips itself otherwise.
std::optional<std::filesystem::path> FindData(const std::filesystem::path& relative);

std::string ReadBytes(const std::filesystem::path& path);
void WriteBytes(const std::filesystem::path& path, std::string_view bytes);

/// A new, empty folder that is removed with the object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace rayweld
