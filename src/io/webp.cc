#include "io/codecs.h"
#include "io/optional_codec.h"

#if RAYWELD_WITH_WEBP
#include <webp/decode.h>

#include <cstring>

namespace rayweld {
namespace {

constexpr std::size_t kChunkHeaderBytes = 8;

std::size_t ChunkBytes(std::string_view chunk) {
  std::uint32_t size = 0;
  std::memcpy(&size, &chunk[4], sizeof size);
  return kChunkHeaderBytes + size;
}

std::string_view FindExif(std::string_view file) {
  for (std::size_t at = 12; at + kChunkHeaderBytes <= file.size();) {
    const std::string_view chunk = file.substr(at, ChunkBytes(file.substr(at)));
    if (chunk.starts_with("EXIF")) return chunk.substr(kChunkHeaderBytes);
    at += chunk.size() + chunk.size() % 2;
  }
  return {};
}

}  // namespace

Photo DecodeWebp(std::string_view bytes, Colours /*colours*/) {
  const auto* data = reinterpret_cast<const std::uint8_t*>(bytes.data());
  const auto refuse = [] {
    Refuse(
        "cannot decode this WebP, which is damaged or animated; copy it again, or save one frame");
  };
  if (ChunkBytes(bytes) > bytes.size()) RefuseCutShort();
  int width = 0;
  int height = 0;
  if (RAYWELD_IMPORT(kWebp, WebPGetInfo)(data, bytes.size(), &width, &height) == 0) refuse();
  Photo photo{.image = StartImage(width, height, PixelFormat::kRgb24),
              .metadata = ParseExif(FindExif(bytes), width, height)};
  std::vector<std::uint8_t>& rgb = photo.image.bytes;
  rgb.resize(PackedBytes(PixelFormat::kRgb24, width, height));
  const auto decode = RAYWELD_IMPORT(kWebp, WebPDecodeRGBInto);
  if (decode(data, bytes.size(), rgb.data(), rgb.size(), 3 * width) == nullptr) refuse();
  return photo;
}

}  // namespace rayweld
#else
rayweld::Photo rayweld::DecodeWebp(std::string_view, Colours) { kWebp.RefuseMissing(); }
#endif
