#pragma once

#include <span>

#include "dense/depth/planes.h"
#include "dense/device_cache.h"
#include "dense/read_ahead.h"
#include "dense/viewpoints.h"

namespace rayweld::dense {

/// One view at one level.
struct LevelImage {
  Buffer<std::uint32_t> words;  ///< The colours, and then the quads.
  int width = 0;
  int height = 0;
  Image mask;  ///< At level 0, if it has one.

  Colours colours() const { return {words.data(), width, height}; }
  Quads quads() const { return {words.data() + width * height, width, height}; }
  Grid<const std::uint8_t> mask_grid() const { return GridOf<const std::uint8_t>(mask.view()); }
};

/// Each view's pixels at each size. Those that do not fit the device are read again.
class Pyramids {
 public:
  using Held = DeviceCache<LevelImage>::Held;

  /// Reads all views, on all threads.
  Pyramids(Context& context, std::span<const Viewpoint> views, int levels,
           const PixelSource& source, std::size_t budget_bytes);

  /// Says that Get will soon be called.
  void Expect(int level, int view);
  Held Get(int level, int view);

 private:
  /// Makes the levels from `first` to `last`, and returns the first.
  Held Add(int view, const ViewPixels& pixels, int first, int last);

  Context& context_;
  std::span<const Viewpoint> views_;
  ReadAhead<ViewPixels> source_;
  DeviceCache<LevelImage> cache_;
};

}  // namespace rayweld::dense
