#include "dense/depth/plane_files.h"

#include <algorithm>
#include <string>
#include <system_error>
#include <vector>

#include "ingest/store/block_store.h"
#include "platform/input_file.h"
#include "platform/output/staged_file.h"
#include "rayweld/files.h"
#include "runtime/memory.h"

namespace rayweld::dense {

namespace fs = std::filesystem;

PlaneFiles::PlaneFiles(fs::path folder, std::span<const Viewpoint> views)
    : folder_(std::move(folder)), views_(views), reads_([this](int key) {
        const auto count = static_cast<int>(views_.size());
        return Load(key / count, key % count);
      }) {}

fs::path PlaneFiles::PathOf(int level, int view) const {
  return folder_ / fmt::format("{}-{}.planes", level, view);
}

bool PlaneFiles::Has(int level, int view) const {
  std::error_code missing;
  return fs::is_regular_file(PathOf(level, view), missing);
}

bool PlaneFiles::IsBeingWritten(int level, int view) const {
  return std::ranges::any_of(writes_,
                             [&](const auto& write) { return write.first == KeyOf(level, view); });
}

void PlaneFiles::FinishOldestWrite() {
  std::future<void> write = std::move(writes_.front().second);
  writes_.pop_front();
  write.get();
}

std::string PlaneFiles::Load(int level, int view) const {
  if (!Has(level, view)) return {};
  const Viewpoint small = views_[view].AtLevel(level);
  const std::size_t size = sizeof(Plane) * small.width * small.height;
  std::string bytes = ParseFile(
      PathOf(level, view), [&](const InputFile& file) { return file.Head(size + sizeof(Digest)); });
  const std::string_view all = bytes;
  if (all.size() < size || all.substr(size) != BytesOf(DigestOf({all.substr(0, size)}))) return {};
  bytes.resize(size);
  return bytes;
}

void PlaneFiles::Expect(int level, int view) {
  if (!IsBeingWritten(level, view) && Has(level, view)) reads_.Start(KeyOf(level, view));
}

std::optional<Buffer<Plane>> PlaneFiles::Read(Context& context, int level, int view) {
  while (IsBeingWritten(level, view)) FinishOldestWrite();
  const std::string bytes = reads_.Take(KeyOf(level, view));
  if (bytes.empty()) return std::nullopt;
  Buffer<Plane> planes(context, static_cast<std::int64_t>(bytes.size() / sizeof(Plane)));
  UploadBytes(context, bytes.data(), planes.data(), bytes.size());
  return planes;
}

void PlaneFiles::Write(Context& context, int level, int view, Span<const Plane> planes) {
  PrepareOutputFolder(folder_);
  const auto values = std::make_shared<HostArray<Plane>>(Download(context, planes));
  const auto write = [path = PathOf(level, view), values] {
    StagedFile(path, Sync::kNo, [&](const StagedFile::Append& append) {
      append(BytesOf(*values));
      append(BytesOf(DigestOf({BytesOf(*values)})));
    }).Commit(Sync::kNo);
  };
  writes_.emplace_back(KeyOf(level, view),
                       std::async(std::launch::async | std::launch::deferred, write));
  while (std::ssize(writes_) > kViewsAhead) FinishOldestWrite();
}

void PlaneFiles::RemoveLevel(int level) {
  while (!writes_.empty()) FinishOldestWrite();
  std::error_code stays;
  for (int view = 0; view < std::ssize(views_); ++view) fs::remove(PathOf(level, view), stays);
}

void RemovePlaneFiles(const fs::path& folder) {
  std::error_code stays;
  const std::vector<fs::path> files(fs::directory_iterator(folder, stays),
                                    fs::directory_iterator());
  for (const fs::path& file : files) {
    if (file.extension() == ".planes") fs::remove(file, stays);
  }
  if (fs::is_directory(fs::symlink_status(folder, stays))) fs::remove(folder, stays);
}

}  // namespace rayweld::dense
