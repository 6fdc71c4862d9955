#include "formats/geotiff.h"

#include <map>
#include <vector>

#include "formats/binary_writer.h"
#include "rayweld/files.h"

namespace rayweld {
namespace {

enum TiffTag : std::uint16_t {
  kImageWidth = 256,
  kImageLength = 257,
  kBitsPerSample = 258,
  kCompression = 259,
  kPhotometric = 262,
  kStripOffsets = 273,
  kSamplesPerPixel = 277,
  kRowsPerStrip = 278,
  kStripByteCounts = 279,
  kExtraSamples = 338,
  kSampleFormat = 339,
  kModelPixelScale = 33550,
  kModelTiepoint = 33922,
  kGeoKeyDirectory = 34735,
  kGdalNoData = 42113,
};

/// The header, the pixels of four bytes each, the long values, and then the one directory.
class GeoTiff {
 public:
  template <class Pixel>
  GeoTiff(const MapRaster& raster, std::span<const Pixel> pixels) : bytes_("II*\0\0\0\0\0", 8) {
    static_assert(sizeof(Pixel) == 4);
    const auto row_bytes = static_cast<std::uint32_t>(4 * raster.width);
    std::vector<std::uint32_t> rows(raster.height);
    for (std::uint32_t y = 0; y < rows.size(); ++y) rows[y] = 8 + y * row_bytes;
    bytes_.append(reinterpret_cast<const char*>(pixels.data()), pixels.size_bytes());
    Set<std::uint32_t>(kImageWidth, {row_bytes / 4});
    Set<std::uint32_t>(kImageLength, {static_cast<std::uint32_t>(rows.size())});
    Set<std::uint16_t>(kCompression, {1});
    Set<std::uint32_t>(kRowsPerStrip, {1});
    Set(kStripOffsets, rows);
    Set(kStripByteCounts, std::vector(rows.size(), row_bytes));
    Set<double>(kModelPixelScale, {raster.pixel_size, raster.pixel_size, 0});
    Set<double>(kModelTiepoint, {0, 0, 0, raster.corner[0], raster.corner[1], 0});
    // After the version: the model is projected, a pixel is an area, and the projection's code.
    if (const auto code = static_cast<std::uint16_t>(raster.epsg); code != 0)
      Set<std::uint16_t>(kGeoKeyDirectory,
                         {1, 1, 1, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, code});
  }

  template <class T>
  void Set(TiffTag tag, const std::vector<T>& values) {
    constexpr std::uint16_t kType = sizeof(T) == 8 ? 12 : sizeof(T) == 4 ? 4 : sizeof(T) + 1;
    std::string data;
    for (const T value : values) AppendBinary(data, value);
    std::string& entry = entries_[tag];
    AppendBinary(entry, static_cast<std::uint16_t>(tag));
    AppendBinary(entry, kType);
    AppendBinary(entry, static_cast<std::uint32_t>(values.size()));
    if (data.size() <= 4) {
      entry.append(data).resize(12);
    } else {
      AppendBinary(entry, static_cast<std::uint32_t>(bytes_.size()));
      bytes_.append(data).append(data.size() % 2, '\0');
    }
  }

  void Save(const std::filesystem::path& path) && {
    std::string offset;
    AppendBinary(offset, static_cast<std::uint32_t>(bytes_.size()));
    AppendBinary(bytes_, static_cast<std::uint16_t>(entries_.size()));
    for (const auto& [tag, entry] : entries_) bytes_ += entry;
    WriteWholeFile(path, bytes_.append(4, '\0').replace(4, 4, offset));
  }

 private:
  std::string bytes_;
  std::map<TiffTag, std::string> entries_;
};

}  // namespace

void WriteHeightMap(const std::filesystem::path& path, const MapRaster& raster,
                    std::span<const float> heights) {
  GeoTiff tiff(raster, heights);
  tiff.Set<std::uint16_t>(kBitsPerSample, {32});
  tiff.Set<std::uint16_t>(kPhotometric, {1});   // Grey.
  tiff.Set<std::uint16_t>(kSampleFormat, {3});  // Floats.
  const std::string none = std::to_string(static_cast<int>(kNoHeight)) + '\0';
  tiff.Set(kGdalNoData, std::vector(none.begin(), none.end()));
  std::move(tiff).Save(path);
}

void WriteOrthophoto(const std::filesystem::path& path, const MapRaster& raster,
                     std::span<const std::array<std::uint8_t, 4>> rgba) {
  GeoTiff tiff(raster, rgba);
  tiff.Set<std::uint16_t>(kBitsPerSample, {8, 8, 8, 8});
  tiff.Set<std::uint16_t>(kPhotometric, {2});  // RGB.
  tiff.Set<std::uint16_t>(kSamplesPerPixel, {4});
  tiff.Set<std::uint16_t>(kExtraSamples, {2});  // Alpha.
  std::move(tiff).Save(path);
}

std::string GdalSidecar(std::string_view wkt) {
  std::string xml = "<PAMDataset><SRS>";
  for (const char letter : wkt)
    xml += letter == '<' ? "&lt;" : letter == '&' ? "&amp;" : std::string(1, letter);
  return xml + "</SRS></PAMDataset>\n";
}

}  // namespace rayweld
