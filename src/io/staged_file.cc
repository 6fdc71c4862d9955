#include "io/staged_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <utility>

#include "rayweld/files.h"
#include "runtime/require.h"

namespace rayweld {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kEveryone = 0666;  // Less the umask.

bool WriteAll(const FileDescriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file.number(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

/// The only path by which an ordinary user can name a file that has no name.
std::string ProcPath(const FileDescriptor& file) {
  return fmt::format("/proc/self/fd/{}", file.number());
}

}  // namespace

void FailToWrite(const fs::path& path, std::error_code code) {
  fs::path shown;
  for (const fs::path& part : path) {
    if (part != kStageName) shown /= part;
  }
  const bool is_full = code.value() == ENOSPC || code.value() == EDQUOT || code.value() == EFBIG;
  Fail(ErrorKind::kUnwritableOutput, "cannot write {}: {}; {}", shown.string(), code.message(),
       is_full ? "free some space, or choose another disk"
               : "choose a place that exists and that you may write to");
}

void FailToWrite(const fs::path& path) { FailToWrite(path, {errno, std::generic_category()}); }

bool FileDescriptor::Reset(int number) {
  const int old = std::exchange(number_, number);
  return old < 0 || close(old) == 0;
}

StagedFile::StagedFile(fs::path path, std::string_view bytes)
    : path_(std::move(path)),
      temporary_name_(fmt::format(".rayweld-{}-{:08x}{}", getpid(), std::random_device()(),
                                  path_.extension().string().substr(0, 16))),
      folder_(open(("." / path_).parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {
  if (folder_.number() < 0) FailToWrite(path_);
  file_.Reset(openat(folder_.number(), ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, kEveryone));
  if (file_.number() < 0 || access(ProcPath(file_).c_str(), F_OK) != 0) {
    file_.Reset(openat(folder_.number(), temporary_name_.c_str(),
                       O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kEveryone));
    if (file_.number() < 0) FailToWrite(path_);
    has_name_ = true;
  }
  // A network disk may say that it is full only when the file is closed.
  if (!WriteAll(file_, bytes) || (has_name_ && !file_.Reset())) {
    const std::error_code code(errno, std::generic_category());
    Discard();
    FailToWrite(path_, code);
  }
}

void StagedFile::Discard() {
  if (has_name_) unlinkat(folder_.number(), temporary_name_.c_str(), 0);
}

fs::path StagedFile::TemporaryPath() {
  if (!has_name_ && linkat(AT_FDCWD, ProcPath(file_).c_str(), folder_.number(),
                           temporary_name_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    FailToWrite(path_);
  }
  has_name_ = true;
  return path_.parent_path() / temporary_name_;
}

void StagedFile::Commit() {
  const fs::path from = TemporaryPath().filename();
  if (renameat(folder_.number(), from.c_str(), folder_.number(), path_.filename().c_str()) != 0) {
    FailToWrite(path_);
  }
  has_name_ = false;
}

void WriteWholeFile(const fs::path& path, std::string_view bytes) {
  std::error_code missing;
  if (!fs::is_other(path, missing)) {
    StagedFile(path, bytes).Commit();
    return;
  }
  const FileDescriptor device(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (device.number() < 0 || !WriteAll(device, bytes)) FailToWrite(path);
}

void PrepareOutputFolder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) FailToWrite(folder, error);
  if (access(folder.c_str(), W_OK | X_OK) != 0) FailToWrite(folder);
}

}  // namespace rayweld
