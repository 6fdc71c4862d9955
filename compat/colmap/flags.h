// COLMAP's command line: `--name value` or `--name=value`.
#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rayweld/error.h"

namespace rayweld::stand_in {

template <class... Arguments>
[[noreturn]] void Refuse(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw Error(ErrorKind::kInvalidArgument,
              fmt::format(message, std::forward<Arguments>(arguments)...));
}

/// A command takes the flags that it honours, each by its name in COLMAP 3.8. Later names for the
/// same flag are accepted too.
class Flags {
 public:
  /// Also reads the file that --project_path names.
  explicit Flags(std::span<char* const> words);

  std::optional<std::string> Text(const std::string& name);
  std::optional<double> Number(const std::string& name);
  std::optional<int> Integer(const std::string& name);
  std::optional<bool> Switch(const std::string& name);
  /// One of `words`, by default the first. They are in lower case, and the flag in either.
  std::string Choice(const std::string& name, const std::vector<std::string>& words);
  std::filesystem::path RequiredPath(const std::string& name);
  /// The lines of the file that a flag names, without empty ones.
  std::optional<std::vector<std::string>> Lines(const std::string& name);

  /// Of the flags that were not taken, returns those that only tune COLMAP. Throws for one that is
  /// unknown or would change the meaning of the result.
  std::vector<std::string> Ignored() const;
  /// Those that ask for a variant of SIFT, for which the plain one can stand in.
  std::vector<std::string> Unmet() const;

 private:
  struct Flag {
    std::string spelling;
    std::string value;
    bool is_taken = false;
  };

  void ReadProject();

  std::map<std::string, Flag> flags_;
};

}  // namespace rayweld::stand_in
