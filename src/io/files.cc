#include "io/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>

#include "rayweld/files.h"

namespace rayweld {
namespace {

std::string Reason(int code) { return std::generic_category().message(code); }

[[noreturn]] void FailToWrite(const std::filesystem::path& path, int code) {
  Fail(ErrorKind::kUnwritableOutput, "cannot write {}: {}; {}", path.string(), Reason(code),
       code == ENOSPC || code == EDQUOT ? "free some space, or choose another disk"
                                        : "choose a place that exists and that you may write to");
}

/// Returns 0 or an errno.
int WriteAndClose(int descriptor, std::string_view bytes) {
  int code = 0;
  while (!bytes.empty() && code == 0) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno != EINTR) {
      code = errno;
    }
  }
  return close(descriptor) != 0 && code == 0 ? errno : code;
}

}  // namespace

void RefuseCutShort() { Refuse("the file ends early; copy or download it again"); }

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
InputFile::InputFile(const std::filesystem::path& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) Refuse("{}; check the path and its permissions", Reason(errno));
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    Refuse("this is a folder, a pipe or a device; name a file");
  }
  size_ = status.st_size;
}

InputFile::~InputFile() { close(descriptor_); }

std::string InputFile::Head(std::size_t count) const {
  std::string bytes(std::min(count, size_), '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t got =
        pread(descriptor_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(done));
    if (got == 0) RefuseCutShort();
    if (got > 0) {
      done += got;
    } else if (errno != EINTR) {
      Refuse("{}; check the disk", Reason(errno));
    }
  }
  return bytes;
}

StagedFile::StagedFile(std::filesystem::path path, std::string_view bytes)
    : path_(std::move(path)),
      temporary_(path_.parent_path() / fmt::format(".rayweld-{}-{:08x}{}", getpid(),
                                                   std::random_device()(),
                                                   path_.extension().string().substr(0, 16))) {
  const int descriptor = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) FailToWrite(path_, errno);
  if (const int code = WriteAndClose(descriptor, bytes); code != 0) {
    unlink(temporary_.c_str());
    FailToWrite(path_, code);
  }
}

StagedFile::~StagedFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void StagedFile::Commit() {
  if (std::rename(temporary_.c_str(), path_.c_str()) != 0) FailToWrite(path_, errno);
  temporary_.clear();
}

void WriteWholeFile(const std::filesystem::path& path, std::string_view bytes) {
  StagedFile(path, bytes).Commit();
}

void PrepareOutputFolder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) FailToWrite(folder, error.value());
  if (access(folder.c_str(), W_OK | X_OK) != 0) FailToWrite(folder, errno);
}

std::string LowerCaseExtension(const std::filesystem::path& path) {
  std::string extension = path.extension();
  for (char& letter : extension) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return extension;
}

}  // namespace rayweld
