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
  WebPBitstreamFeatures features{};
  const auto describe = RAYWELD_IMPORT(kWebp, WebPGetFeaturesInternal);
  if (describe(data, bytes.size(), &features, WEBP_DECODER_ABI_VERSION) != VP8_STATUS_OK) refuse();
  Photo photo{.image = StartImage(features.width, features.height, PixelFormat::kRgb24),
              .metadata = ParseExif(FindExif(bytes), features.width, features.height)};
  const bool has_alpha = features.has_alpha != 0;
  const int pitch = (has_alpha ? 4 : 3) * features.width;
  std::vector<std::uint8_t>& pixels = photo.image.bytes;
  pixels.resize(static_cast<std::size_t>(pitch) * features.height);
  const auto decode = has_alpha ? RAYWELD_IMPORT(kWebp, WebPDecodeRGBAInto)
                                : RAYWELD_IMPORT(kWebp, WebPDecodeRGBInto);
  if (decode(data, bytes.size(), pixels.data(), pixels.size(), pitch) == nullptr) refuse();
  if (has_alpha) SplitAlpha(photo);
  return photo;
}

}  // namespace rayweld
#else
rayweld::Photo rayweld::DecodeWebp(std::string_view, Colours) { kWebp.RefuseMissing(); }
#endif
