#pragma once

#include <filesystem>
#include <optional>

#include "dense/depth/planes.h"
#include "rayweld/buffer.h"

namespace rayweld::dense {

/// The planes of each view and level in a folder, for a run that is too large for the device or too
/// long to repeat. A file holds the planes as memory does, and then their XXH3-128.
class PlaneFiles {
 public:
  /// Nothing is made until the first Write.
  explicit PlaneFiles(std::filesystem::path folder) : folder_(std::move(folder)) {}

  bool Has(int level, int view) const;
  /// Nothing if the file is missing or damaged.
  std::optional<Buffer<Plane>> Read(Context& context, int level, int view, int count) const;
  void Write(Context& context, int level, int view, Span<const Plane> planes) const;
  void Remove(int level, int view) const;

 private:
  std::filesystem::path PathOf(int level, int view) const;

  std::filesystem::path folder_;
};

/// Removes such files and, if it is then empty, their folder.
void RemovePlaneFiles(const std::filesystem::path& folder);

}  // namespace rayweld::dense
