// Whole files in memory, and errors that name them.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "runtime/require.h"

namespace rayweld {

/// For a parser, which does not know its file's name: "cause; remedy".
template <class... Arguments>
[[noreturn]] void Refuse(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  Fail(ErrorKind::kUnreadableInput, message, std::forward<Arguments>(arguments)...);
}

[[noreturn]] void RefuseCutShort();

/// An open file, for a reader that looks at the first bytes before it takes in the rest.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  /// The first `count` bytes, or all if there are fewer.
  std::string Head(std::size_t count) const;
  std::string All() const { return Head(size_); }

 private:
  int descriptor_;
  std::size_t size_ = 0;
};

/// Returns `parse(file)`, and puts the path before the message of any Error.
template <class Parse>
auto ParseFile(const std::filesystem::path& path, const Parse& parse) {
  try {
    return parse(InputFile(path));
  } catch (const Error& error) {
    Fail(error.kind(), "{}: {}", path.string(), error.what());
  }
}

/// With its dot, in lower case.
std::string LowerCaseExtension(const std::filesystem::path& path);

}  // namespace rayweld
