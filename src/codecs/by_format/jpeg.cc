#include <cstdio>  // jpeglib.h needs FILE.

#include <jpeglib.h>

#include <jerror.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <new>
#include <vector>

#include "codecs/by_format/long_jump.h"
#include "codecs/codecs.h"
#include "codecs/hardware_jpeg.h"
#include "codecs/xmp.h"
#include "platform/input_file.h"

namespace rayweld {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;
constexpr std::string_view kExifPrefix{"Exif\0\0", 6};
constexpr std::string_view kXmpPrefix{"http://ns.adobe.com/xap/1.0/\0", 29};

/// A jpeg_compress_struct or jpeg_decompress_struct, and its errors.
template <class Info>
struct Session {
  Session() {
    info.err = jpeg_std_error(&handlers);
    info.client_data = this;
    handlers.error_exit = Abandon;
    handlers.emit_message = Warn;
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&info)); }

  [[noreturn]] static void Abandon(j_common_ptr common) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    common->err->format_message(common, message.data());
    static_cast<Session*>(common->client_data)->jump.Abandon(message.data());
  }

  // After these warnings libjpeg would go on with made-up pixels. Others, such as stray bytes
  // between markers, come from sound files of real cameras.
  static void Warn(j_common_ptr common, int /*level*/) {
    const int code = common->err->msg_code;
    if (code == JWRN_JPEG_EOF) {
      Session& session = *static_cast<Session*>(common->client_data);
      session.reached_end = true;
      if (session.needs_end_marker) Abandon(common);
    }
    if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC ||
        code == JWRN_ARITH_BAD_CODE) {
      Abandon(common);
    }
  }

  Info info{};
  jpeg_error_mgr handlers{};
  LongJump jump;
  bool reached_end = false;
  bool needs_end_marker = false;
};

using Decoder = Session<jpeg_decompress_struct>;

template <class Work>
void Decode(Decoder& decoder, const Work& work) {
  if (decoder.jump.Try(work)) return;
  if (decoder.reached_end) RefuseCutShort();
  if (decoder.handlers.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
  Refuse("cannot decode this JPEG ({}); copy it again, or save it as an 8-bit JPEG",
         decoder.jump.message());
}

/// What follows the prefix, in the first saved marker that has it.
std::string_view FindMarker(const jpeg_decompress_struct& info, std::string_view prefix) {
  for (const auto* marker = info.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view payload(reinterpret_cast<const char*>(marker->data),
                                   marker->data_length);
    if (payload.starts_with(prefix)) return payload.substr(prefix.size());
  }
  return {};
}

PhotoMetadata ReadMetadata(const jpeg_decompress_struct& info, const HostImage& image) {
  PhotoMetadata metadata = ParseExif(FindMarker(info, kExifPrefix), image.width, image.height);
  AddXmp(FindMarker(info, kXmpPrefix), image.width, image.height, metadata);
  return metadata;
}

/// Adobe's files store each ink inverted; others store it plainly.
void InksToRgb(HostImage& image, bool inverted) {
  const unsigned flip = inverted ? 0 : 255;
  const std::size_t pixels = image.bytes.size() / 4;
  for (std::size_t i = 0; i < pixels; ++i) {
    const unsigned paper = image.bytes[4 * i + 3] ^ flip;
    for (int c = 0; c < 3; ++c) {
      image.bytes[3 * i + c] = ((image.bytes[4 * i + c] ^ flip) * paper + 127) / 255;
    }
  }
  image.bytes.resize(3 * pixels);
}

/// The image grows as rows arrive, so they are cleared while in the cache, and a file that ends
/// early never touches the memory that its header asks for.
void ReadRows(jpeg_decompress_struct& info, std::vector<std::uint8_t>& bytes) {
  const std::size_t row_bytes = std::size_t{info.output_width} * info.output_components;
  std::array<JSAMPROW, 16> rows{};
  while (info.output_scanline < info.output_height) {
    const std::size_t first = info.output_scanline;
    const std::size_t count = std::min(rows.size(), info.output_height - first);
    bytes.resize(std::max(bytes.size(), (first + count) * row_bytes));
    for (std::size_t i = 0; i < count; ++i) rows[i] = &bytes[(first + i) * row_bytes];
    jpeg_read_scanlines(&info, rows.data(), count);
  }
}

void ParseHeader(std::string_view bytes, jpeg_decompress_struct& info) {
  jpeg_create_decompress(&info);
  jpeg_mem_src(&info, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&info, kExifMarker, 0xFFFF);
  jpeg_read_header(&info, TRUE);
}

void ReadHeader(std::string_view bytes, Decoder& decoder) {
  Decode(decoder, [&] { ParseHeader(bytes, decoder.info); });
}

/// Refuses a large file of too many pixels before all of it is read.
void CheckSizeInHead(const InputFile& file) {
  constexpr std::size_t kLargeFileBytes = 50'000'000;
  if (file.size() < kLargeFileBytes) return;
  const std::string head = file.Head(kLargeFileBytes / 10);
  Decoder decoder;
  if (decoder.jump.Try([&] { ParseHeader(head, decoder.info); })) {
    StartImage(decoder.info.image_width, decoder.info.image_height, PixelFormat::kGrey8);
  }
}

/// The place after the end marker, if that is the first marker but for restarts from `start` on.
std::optional<std::size_t> EndOfOnlyScan(std::string_view bytes, std::size_t start) {
  for (std::size_t i = bytes.find('\xFF', start); i < bytes.size() - 1;
       i = bytes.find('\xFF', i + 1)) {
    const auto code = static_cast<unsigned char>(bytes[i + 1]);
    if (code == JPEG_EOI) return i + 2;
    if (code != 0 && code != 0xFF && (code & 0xF8U) != JPEG_RST0) break;
  }
  return std::nullopt;
}

}  // namespace

std::optional<PlainJpeg> AsPlainJpeg(std::string_view bytes) {
  constexpr unsigned kMinSide = 64;
  constexpr unsigned kMaxSide = 16384;
  if (!bytes.starts_with("\xFF\xD8\xFF")) return std::nullopt;
  Decoder decoder;
  ReadHeader(bytes, decoder);
  const jpeg_decompress_struct& info = decoder.info;
  const std::size_t start = bytes.size() - info.src->bytes_in_buffer;
  const auto end = decoder.reached_end ? std::nullopt : EndOfOnlyScan(bytes, start);
  // Each block of 64 pixels takes two bits at least.
  const std::size_t least_bytes = std::size_t{info.image_width} * info.image_height / DCTSIZE2 / 4;
  if (!end || *end - start < least_bytes || info.progressive_mode == TRUE ||
      info.arith_code == TRUE || info.jpeg_color_space != JCS_YCbCr || info.data_precision != 8 ||
      info.comps_in_scan != 3 || info.max_h_samp_factor > 2 ||
      info.max_v_samp_factor > info.max_h_samp_factor ||
      std::min(info.image_width, info.image_height) < kMinSide ||
      std::max(info.image_width, info.image_height) > kMaxSide) {
    return std::nullopt;
  }
  const HostImage size = StartImage(info.image_width, info.image_height, PixelFormat::kRgb24);
  return PlainJpeg{.bytes = std::string(bytes.substr(0, *end)),
                   .width = size.width,
                   .height = size.height,
                   .metadata = ReadMetadata(info, size)};
}

Photo DecodeJpeg(const InputFile& file, Colours colours) {
  CheckSizeInHead(file);
  const std::string bytes = file.All();
  Decoder decoder;
  ReadHeader(bytes, decoder);
  jpeg_decompress_struct& info = decoder.info;

  const bool inks = info.num_components == 4;
  const bool grey = info.num_components == 1 || (colours == Colours::kGrey && !inks);
  Photo photo{.image = StartImage(info.image_width, info.image_height,
                                  grey ? PixelFormat::kGrey8 : PixelFormat::kRgb24)};
  // Huffman coding spends at least one bit on each block of 64 pixels.
  const std::size_t blocks = std::size_t{info.image_width} * info.image_height / DCTSIZE2;
  if (info.arith_code == FALSE && blocks > 8 * bytes.size()) RefuseCutShort();
  // A single Huffman scan warns when it lacks data, so it can do without its end marker. In other
  // files the missing part may hold whole scans, and decoding takes all its memory at the start.
  decoder.needs_end_marker = info.arith_code == TRUE || jpeg_has_multiple_scans(&info) == TRUE;
  const std::size_t first_scan = bytes.size() - info.src->bytes_in_buffer;
  if (decoder.reached_end ||
      (decoder.needs_end_marker && bytes.find("\xFF\xD9", first_scan) == std::string::npos)) {
    RefuseCutShort();
  }
  photo.metadata = ReadMetadata(info, photo.image);
  ReserveRows(photo.image,
              RowBytes(photo.image.format, photo.image.width) + (inks ? photo.image.width : 0),
              file);

  info.out_color_space = grey ? JCS_GRAYSCALE : (inks ? JCS_CMYK : JCS_RGB);
  Decode(decoder, [&] {
    jpeg_start_decompress(&info);
    ReadRows(info, photo.image.bytes);
  });
  if (inks) InksToRgb(photo.image, info.saw_Adobe_marker == TRUE);
  return photo;
}

std::string EncodeJpeg(const ImageView& image, int quality) {
  Session<jpeg_compress_struct> encoder;
  jpeg_compress_struct& info = encoder.info;
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  const bool encoded = encoder.jump.Try([&] {
    jpeg_create_compress(&info);
    jpeg_mem_dest(&info, &bytes, &size);
    info.image_width = image.width;
    info.image_height = image.height;
    info.input_components = BytesPerPixel(image.format);
    info.in_color_space = image.format == PixelFormat::kGrey8 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&info);
    jpeg_set_quality(&info, quality, TRUE);
    jpeg_start_compress(&info, TRUE);
    for (int y = 0; y < image.height; ++y) {
      auto* row = const_cast<JSAMPROW>(image.row(y));
      jpeg_write_scanlines(&info, &row, 1);
    }
    jpeg_finish_compress(&info);
  });
  // This hands over the current buffer, which may have moved as it grew.
  if (!encoded && info.dest != nullptr) info.dest->term_destination(&info);
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  if (!encoded && encoder.handlers.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
  Require(encoded, "cannot encode a JPEG ({}); write a PNG instead", encoder.jump.message());
  return {reinterpret_cast<const char*>(bytes), size};
}

std::string JpegLibrary() {
  constexpr int kVersion = LIBJPEG_TURBO_VERSION_NUMBER;
  return fmt::format("libjpeg-turbo {}.{}.{}", kVersion / 1'000'000, kVersion / 1000 % 1000,
                     kVersion % 1000);
}

}  // namespace rayweld
