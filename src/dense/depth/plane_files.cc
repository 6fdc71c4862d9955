#include "dense/depth/plane_files.h"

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

fs::path PlaneFiles::PathOf(int level, int view) const {
  return folder_ / fmt::format("{}-{}.planes", level, view);
}

bool PlaneFiles::Has(int level, int view) const {
  std::error_code missing;
  return fs::is_regular_file(PathOf(level, view), missing);
}

std::optional<Buffer<Plane>> PlaneFiles::Read(Context& context, int level, int view,
                                              int count) const {
  if (!Has(level, view)) return std::nullopt;
  const std::size_t size = count * sizeof(Plane);
  const std::string bytes = ParseFile(
      PathOf(level, view), [&](const InputFile& file) { return file.Head(size + sizeof(Digest)); });
  const std::string_view all = bytes;
  if (all.size() < size || all.substr(size) != BytesOf(DigestOf({all.substr(0, size)})))
    return std::nullopt;
  Buffer<Plane> planes(context, count);
  UploadBytes(context, bytes.data(), planes.data(), size);
  return planes;
}

void PlaneFiles::Write(Context& context, int level, int view, Span<const Plane> planes) const {
  const HostArray<Plane> values = Download(context, planes);
  PrepareOutputFolder(folder_);
  StagedFile(PathOf(level, view), Sync::kNo, [&](const StagedFile::Append& append) {
    append(BytesOf(values));
    append(BytesOf(DigestOf({BytesOf(values)})));
  }).Commit(Sync::kNo);
}

void PlaneFiles::Remove(int level, int view) const {
  std::error_code stays;
  fs::remove(PathOf(level, view), stays);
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
