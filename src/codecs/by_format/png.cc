#include <png.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <new>

#include "codecs/by_format/long_jump.h"
#include "codecs/codecs.h"
#include "codecs/xmp.h"
#include "platform/input_file.h"

namespace rayweld {
namespace {

[[noreturn]] void Abandon(png_structp png, png_const_charp message) {
  static_cast<LongJump*>(png_get_error_ptr(png))->Abandon(message);
}

void IgnoreWarning(png_structp /*png*/, png_const_charp /*message*/) {}

struct Decoder {
  explicit Decoder(const InputFile& input)
      : file(input),
        png(png_create_read_struct(PNG_LIBPNG_VER_STRING, &jump, Abandon, IgnoreWarning)),
        info(png_create_info_struct(png)) {
    if (info == nullptr) throw std::bad_alloc();
    png_set_read_fn(png, this, Read);
    png_set_read_user_chunk_fn(png, this, KeepXmp);
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { png_destroy_read_struct(&png, &info, nullptr); }

  static void Read(png_structp png, png_bytep to, std::size_t count) {
    auto& decoder = *static_cast<Decoder*>(png_get_io_ptr(png));
    if (!decoder.Take(to, count)) png_error(png, "cannot read");
  }

  /// Is given the chunks that libpng does not handle, and returns 1 for those that need nothing
  /// more. XMP is an iTXt chunk with no compression, language or translated keyword.
  static int KeepXmp(png_structp png, png_unknown_chunkp chunk) {
    constexpr std::string_view kPrefix{"XML:com.adobe.xmp\0\0\0\0\0", 22};
    auto& decoder = *static_cast<Decoder*>(png_get_user_chunk_ptr(png));
    const std::string_view bytes(reinterpret_cast<const char*>(chunk->data), chunk->size);
    try {
      if (bytes.starts_with(kPrefix)) decoder.xmp = bytes.substr(kPrefix.size());
    } catch (...) {
      decoder.failure = std::current_exception();
      return -1;
    }
    return chunk->name[0] >= 'a' ? 1 : 0;  // A capital marks a chunk that must be understood.
  }

  /// Throws nothing, as it is called from C.
  bool Take(png_bytep to, std::size_t count) {
    constexpr std::size_t kPieceBytes = std::size_t{1} << 18U;
    try {
      if (rest.size() < count) {
        piece = file.Read(position, std::max(count, kPieceBytes));
        rest = piece;
      }
      if (rest.size() < count) RefuseCutShort();
    } catch (...) {
      failure = std::current_exception();
      return false;
    }
    std::memcpy(to, rest.data(), count);
    rest.remove_prefix(count);
    position += count;
    return true;
  }

  template <class Work>
  void Decode(const Work& work) {
    if (jump.Try(work)) return;
    if (failure) std::rethrow_exception(failure);
    Refuse("cannot decode this PNG ({}); copy it again, or save it anew", jump.message());
  }

  LongJump jump;
  const InputFile& file;
  std::size_t position = 0;
  std::string piece;
  std::string_view rest;  ///< Of the piece, from the position on.
  std::string xmp;
  std::exception_ptr failure;
  png_structp png;
  png_infop info;
};

}  // namespace

Photo DecodePng(const InputFile& file, Colours /*colours*/) {
  Decoder decoder(file);
  png_structp png = decoder.png;
  png_infop info = decoder.info;
  decoder.Decode([&] {
    // Each of these may unpack to megabytes.
    const auto* packed_chunks = reinterpret_cast<png_const_bytep>("zTXt\0iTXt\0iCCP");
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, packed_chunks, 3);
    png_read_info(png, info);
  });

  const bool colour = (png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR) != 0;
  Photo photo{.image = StartImage(png_get_image_width(png, info), png_get_image_height(png, info),
                                  colour ? PixelFormat::kRgb24 : PixelFormat::kGrey8)};
  HostImage& image = photo.image;
  constexpr std::size_t kMaxDeflateRatio = 1032;
  // The first pass of an interlaced file touches every row, so its end is looked for beforehand.
  const bool is_interlaced = png_get_interlace_type(png, info) != PNG_INTERLACE_NONE;
  if (png_get_rowbytes(png, info) * image.height > kMaxDeflateRatio * file.size() ||
      (is_interlaced && file.All().rfind("IEND") == std::string::npos)) {
    RefuseCutShort();
  }

  const bool has_alpha = (png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA) != 0 ||
                         png_get_valid(png, info, PNG_INFO_tRNS) != 0;
  const std::size_t row_bytes = RowBytes(image.format, image.width) + (has_alpha ? image.width : 0);
  ReserveRows(image, row_bytes, file);
  decoder.Decode([&] {
    png_set_expand(png);
    png_set_scale_16(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (int pass = 0; pass < passes; ++pass) {
      for (int y = 0; y < image.height; ++y) {
        if (pass == 0) image.bytes.resize(row_bytes * (y + 1));
        png_read_row(png, &image.bytes[row_bytes * y], nullptr);
      }
    }
    png_read_end(png, info);
  });
  if (has_alpha) SplitAlpha(photo);

  png_uint_32 exif_size = 0;
  png_bytep exif = nullptr;
  if (png_get_eXIf_1(png, info, &exif_size, &exif) != 0) {
    photo.metadata =
        ParseExif({reinterpret_cast<const char*>(exif), exif_size}, image.width, image.height);
  }
  AddXmp(decoder.xmp, image.width, image.height, photo.metadata);
  return photo;
}

std::string EncodePng(const ImageView& image) {
  png_image png{.version = PNG_IMAGE_VERSION,
                .width = static_cast<png_uint_32>(image.width),
                .height = static_cast<png_uint_32>(image.height),
                .format = image.format == PixelFormat::kGrey16  ? PNG_FORMAT_LINEAR_Y
                          : image.format == PixelFormat::kGrey8 ? PNG_FORMAT_GRAY
                                                                : PNG_FORMAT_RGB,
                .flags = PNG_IMAGE_FLAG_FAST};
  std::string bytes(PNG_IMAGE_PNG_SIZE_MAX(png), '\0');
  png_alloc_size_t size = bytes.size();
  const bool encoded =
      png_image_write_to_memory(
          &png, bytes.data(), &size, 0, image.data,
          static_cast<png_int_32>(image.pitch_bytes / Describe(image.format).sample_bytes),
          nullptr) != 0;
  Require(encoded, "cannot encode a PNG ({}); write a PPM instead", png.message);
  bytes.resize(size);
  return bytes;
}

std::string PngLibrary() { return fmt::format("libpng {}", png_get_libpng_ver(nullptr)); }

}  // namespace rayweld
