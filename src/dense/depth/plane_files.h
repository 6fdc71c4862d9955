#pragma once

#include <deque>
#include <filesystem>
#include <future>
#include <optional>
#include <span>
#include <string>

#include "dense/depth/planes.h"
#include "dense/read_ahead.h"
#include "dense/viewpoints.h"
#include "rayweld/buffer.h"

namespace rayweld::dense {

/// The planes of each view and level in a folder, for a run that is too large for the device or too
/// long to repeat. A file holds the planes as memory does, and then their XXH3-128.
class PlaneFiles {
 public:
  /// Nothing is made until the first Write.
  PlaneFiles(std::filesystem::path folder, std::span<const Viewpoint> views);
  PlaneFiles(PlaneFiles&&) = delete;

  bool Has(int level, int view) const;
  /// Says that Read will soon be called.
  void Expect(int level, int view);
  /// Nothing if the file is missing or damaged.
  std::optional<Buffer<Plane>> Read(Context& context, int level, int view);
  /// Another thread ends the work, and a later call throws its error.
  void Write(Context& context, int level, int view, Span<const Plane> planes);
  /// Finishes all writes first.
  void RemoveLevel(int level);

 private:
  int KeyOf(int level, int view) const { return level * static_cast<int>(views_.size()) + view; }
  std::filesystem::path PathOf(int level, int view) const;
  bool IsBeingWritten(int level, int view) const;
  void FinishOldestWrite();
  /// The planes without their digest, or nothing.
  std::string Load(int level, int view) const;

  std::filesystem::path folder_;
  std::span<const Viewpoint> views_;
  ReadAhead<std::string> reads_;
  std::deque<std::pair<int, std::future<void>>> writes_;  ///< With their keys.
};

/// Removes such files and, if it is then empty, their folder.
void RemovePlaneFiles(const std::filesystem::path& folder);

}  // namespace rayweld::dense
