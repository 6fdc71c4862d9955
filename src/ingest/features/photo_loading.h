// The work on one photo's file, of which many run at once on the host.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "codecs/hardware_jpeg.h"
#include "ingest/store/store.h"

namespace rayweld {

/// A photo on its way through the stages. It has none of the three forms of pixels if it came from
/// the store.
struct PhotoJob {
  PhotoRecord record;  ///< With features, if it came from the store or is about to go there.
  std::optional<LeftOut> skipped;
  Digest files{};
  std::optional<PlainJpeg> jpeg;
  std::optional<Image> device_pixels;
  std::optional<HostImage> pixels;
  std::optional<HostImage> mask;  ///< Of the searched size, unless it is a panorama's.
  int slot = 0;
};

/// Pixels. A panorama spreads its own over six times the angle, so more of them are searched.
inline constexpr int kMaxSearchedSide = 3200;
inline constexpr int kMaxSearchedPanorama = 4096;
inline constexpr int kMaxEnlargedPanorama = kMaxSearchedPanorama / 2;

/// Large photos are shrunk before features are searched.
std::pair<int, int> SearchedSize(int width, int height, int max_side = kMaxSearchedSide);

/// How many photos may be decoded ahead.
std::size_t PhotosInFlight(const Context& context, const std::filesystem::path& folder,
                           std::span<const std::string> names);

struct PhotoLoader {
  enum class Jpegs : std::uint8_t { kDecode, kLeaveForDevice };

  PhotoJob Load(const std::string& name, Jpegs jpegs) const;

  const std::filesystem::path& folder;
  std::size_t photo_count;
  const PhotoOptions& options;
  Store& store;
};

}  // namespace rayweld
