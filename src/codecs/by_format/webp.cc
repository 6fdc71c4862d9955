#include "codecs/by_format/optional_codec.h"
#include "codecs/codecs.h"

#if RAYWELD_WITH_WEBP
#include <webp/decode.h>

#include <cstring>
#include <memory>
#include <new>

#include "codecs/xmp.h"

namespace rayweld {
namespace {

constexpr std::size_t kChunkHeaderBytes = 8;

void Check(VP8StatusCode status) {
  if (status == VP8_STATUS_OK) return;
  if (status == VP8_STATUS_OUT_OF_MEMORY) throw std::bad_alloc();
  Refuse("cannot decode this WebP, which is damaged or animated; copy it again, or save one frame");
}

std::size_t ChunkBytes(std::string_view chunk) {
  std::uint32_t size = 0;
  std::memcpy(&size, &chunk[4], sizeof size);
  return kChunkHeaderBytes + size;
}

std::string_view FindChunk(std::string_view file, std::string_view name) {
  for (std::size_t at = 12; at + kChunkHeaderBytes <= file.size();) {
    const std::string_view chunk = file.substr(at, ChunkBytes(file.substr(at)));
    if (chunk.starts_with(name)) return chunk.substr(kChunkHeaderBytes);
    at += chunk.size() + chunk.size() % 2;
  }
  return {};
}

}  // namespace

Photo DecodeWebp(const InputFile& file, Colours /*colours*/) {
  if (ChunkBytes(file.Head(kChunkHeaderBytes)) > file.size()) RefuseCutShort();
  const std::string bytes = file.All();
  const auto* data = reinterpret_cast<const std::uint8_t*>(bytes.data());
  WebPDecoderConfig config{};
  const WebPBitstreamFeatures& features = config.input;
  const auto describe = RAYWELD_IMPORT(kWebp, WebPGetFeaturesInternal);
  Check(describe(data, bytes.size(), &config.input, WEBP_DECODER_ABI_VERSION));
  Photo photo{.image = StartImage(features.width, features.height, PixelFormat::kRgb24),
              .metadata = ParseExif(FindChunk(bytes, "EXIF"), features.width, features.height)};
  AddXmp(FindChunk(bytes, "XMP "), features.width, features.height, photo.metadata);
  // The lossy format spends over a bit on each block of 256 pixels. The other has no such bound.
  constexpr int kLossy = 1;
  const std::size_t blocks = features.width * features.height / 256;
  if (features.format == kLossy && blocks > 8 * bytes.size()) RefuseCutShort();
  const bool has_alpha = features.has_alpha != 0;
  config.output.colorspace = has_alpha ? MODE_RGBA : MODE_RGB;
  // Unlike a vector, libwebp's own buffer is touched only where rows arrive.
  const std::unique_ptr<WebPDecBuffer, void (*)(WebPDecBuffer*)> output(
      &config.output, RAYWELD_IMPORT(kWebp, WebPFreeDecBuffer));
  Check(RAYWELD_IMPORT(kWebp, WebPDecode)(data, bytes.size(), &config));
  photo.image.bytes.assign(output->u.RGBA.rgba, output->u.RGBA.rgba + output->u.RGBA.size);
  if (has_alpha) SplitAlpha(photo);
  return photo;
}

}  // namespace rayweld
#else
rayweld::Photo rayweld::DecodeWebp(const InputFile&, Colours) { kWebp.RefuseMissing(); }
#endif
