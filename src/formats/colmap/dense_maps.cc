#include "formats/colmap/dense_maps.h"

#include <cstring>

#include "platform/input_file.h"
#include "platform/output/staged_file.h"

namespace rayweld::colmap {
namespace {

std::string MapHeader(const MapShape& shape) {
  return fmt::format("{}&{}&{}&", shape.width, shape.height, shape.channels);
}

}  // namespace

void WriteDenseMap(const std::filesystem::path& path, const MapShape& shape,
                   std::span<const float> values) {
  constexpr std::size_t kPiece = 1 << 16;  // Floats that stay in the cache.
  const std::size_t pixels = values.size() / shape.channels;
  StagedFile(path, Sync::kNo, [&](const StagedFile::Append& append) {
    append(MapHeader(shape));
    HostArray<float> piece(kPiece);
    for (int channel = 0; channel < shape.channels; ++channel) {
      for (std::size_t first = 0; first < pixels; first += kPiece) {
        const std::size_t count = std::min(kPiece, pixels - first);
        for (std::size_t i = 0; i < count; ++i)
          piece[i] = values[(first + i) * shape.channels + channel];
        append({reinterpret_cast<const char*>(piece.data()), count * sizeof(float)});
      }
    }
  }).Commit(Sync::kNo);
}

HostArray<float> ReadDenseMap(const std::filesystem::path& path, const MapShape& shape) {
  return ParseFile(path, [&](const InputFile& file) {
    const std::string header = MapHeader(shape);
    const std::size_t pixels = static_cast<std::size_t>(shape.width) * shape.height;
    if (file.Head(header.size()) != header) {
      Refuse("it is not a map of {}x{} with {} channels, as its image needs; compute it again",
             shape.width, shape.height, shape.channels);
    }
    const std::string bytes = file.Read(header.size(), pixels * shape.channels * sizeof(float));
    HostArray<float> values(pixels * shape.channels);
    if (bytes.size() != values.size() * sizeof(float)) RefuseCutShort();
    for (int channel = 0; channel < shape.channels; ++channel) {
      for (std::size_t i = 0; i < pixels; ++i)
        std::memcpy(&values[i * shape.channels + channel],
                    &bytes[(channel * pixels + i) * sizeof(float)], sizeof(float));
    }
    return values;
  });
}

}  // namespace rayweld::colmap
