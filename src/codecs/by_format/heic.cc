#include "codecs/by_format/optional_codec.h"
#include "codecs/codecs.h"

#if RAYWELD_WITH_HEIC
#include <libheif/heif.h>

#include <algorithm>
#include <memory>
#include <new>

#include "codecs/xmp.h"

#define HEIF(name) RAYWELD_IMPORT(kHeic, heif_##name)

namespace rayweld {
namespace {

void Check(const heif_error& error) {
  if (error.code == heif_error_Ok) return;
  if (error.code == heif_error_Memory_allocation_error &&
      error.subcode != heif_suberror_Security_limit_exceeded) {
    throw std::bad_alloc();
  }
  if (error.subcode == heif_suberror_End_of_data) RefuseCutShort();
  Refuse("cannot decode this HEIC ({}); copy it again, or convert it with `{}`", error.message,
         kHeic.conversion);
}

template <class T, class Release>
auto Own(T* pointer, Release* release) {
  return std::unique_ptr<T, Release*>(pointer, release);
}

std::string ReadBlock(const heif_image_handle* handle, const char* type) {
  heif_item_id id = 0;
  if (HEIF(image_handle_get_list_of_metadata_block_IDs)(handle, type, &id, 1) == 0) return {};
  std::string block(HEIF(image_handle_get_metadata_size)(handle, id), '\0');
  Check(HEIF(image_handle_get_metadata)(handle, id, block.data()));
  return block;
}

PhotoMetadata ReadMetadata(const heif_image_handle* handle, const HostImage& image) {
  const std::string block = ReadBlock(handle, "Exif");
  using std::string_view_literals::operator""sv;
  const std::size_t header = std::min(block.find("II*\0"sv), block.find("MM\0*"sv));
  PhotoMetadata metadata =
      ParseExif(block.substr(std::min(header, block.size())), image.width, image.height);
  AddXmp(ReadBlock(handle, "mime"), image.width, image.height, metadata);
  metadata.orientation = 1;  // In HEIC the container turns the pixels, and EXIF only repeats it.
  return metadata;
}

}  // namespace

Photo DecodeHeic(const InputFile& file, Colours /*colours*/) {
  static const heif_error started = HEIF(init)(nullptr);
  Check(started);
  const std::string bytes = file.All();
  const auto container = Own(HEIF(context_alloc)(), HEIF(context_free));
  // Callers decode many photos at once.
  HEIF(context_set_max_decoding_threads)(container.get(), 0);
  Check(HEIF(context_read_from_memory_without_copy)(container.get(), bytes.data(), bytes.size(),
                                                    nullptr));
  heif_image_handle* primary = nullptr;
  Check(HEIF(context_get_primary_image_handle)(container.get(), &primary));
  const auto handle = Own(primary, HEIF(image_handle_release));
  StartImage(HEIF(image_handle_get_width)(primary), HEIF(image_handle_get_height)(primary),
             PixelFormat::kRgb24);

  const auto options = Own(HEIF(decoding_options_alloc)(), HEIF(decoding_options_free));
  options->convert_hdr_to_8bit = 1;
  const bool has_alpha = HEIF(image_handle_has_alpha_channel)(primary) != 0;
  heif_image* decoded = nullptr;
  Check(HEIF(decode_image)(primary, &decoded, heif_colorspace_RGB,
                           has_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB,
                           options.get()));
  const auto pixels = Own(decoded, HEIF(image_release));
  Photo photo{.image = StartImage(HEIF(image_get_width)(decoded, heif_channel_interleaved),
                                  HEIF(image_get_height)(decoded, heif_channel_interleaved),
                                  PixelFormat::kRgb24)};
  HostImage& image = photo.image;
  int pitch = 0;
  const std::uint8_t* row =
      HEIF(image_get_plane_readonly)(decoded, heif_channel_interleaved, &pitch);
  const std::size_t row_bytes = static_cast<std::size_t>(has_alpha ? 4 : 3) * image.width;
  image.bytes.reserve(row_bytes * image.height);
  for (int y = 0; y < image.height; ++y, row += pitch) {
    image.bytes.insert(image.bytes.end(), row, row + row_bytes);
  }
  if (has_alpha) SplitAlpha(photo);
  photo.metadata = ReadMetadata(primary, image);
  return photo;
}

}  // namespace rayweld
#else
rayweld::Photo rayweld::DecodeHeic(const InputFile&, Colours) { kHeic.RefuseMissing(); }
#endif
