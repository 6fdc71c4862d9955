#include "io/compression.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <new>
#include <string_view>
#include <utility>

#include "io/files.h"

namespace rayweld {
namespace {

constexpr int kGzipWindow = MAX_WBITS + 16;
constexpr std::size_t kPieceBytes = std::size_t{1} << 20U;

enum class Flow : std::uint8_t { kMore, kEnd, kDamaged };

struct Gzip {
  using Byte = Bytef;
  using Stream = z_stream;
  static constexpr std::string_view kMagic = "\x1f\x8b";
  static bool Open(Stream* stream) { return inflateInit2(stream, kGzipWindow) == Z_OK; }
  static void Close(Stream* stream) { inflateEnd(stream); }
  static Flow Advance(Stream* stream) {
    const int status = inflate(stream, Z_NO_FLUSH);
    if (status == Z_STREAM_END) return Flow::kEnd;
    return status == Z_OK || status == Z_BUF_ERROR ? Flow::kMore : Flow::kDamaged;
  }
};

struct Bzip2 {
  using Byte = char;
  using Stream = bz_stream;
  static constexpr std::string_view kMagic = "BZh";
  static bool Open(Stream* stream) { return BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK; }
  static void Close(Stream* stream) { BZ2_bzDecompressEnd(stream); }
  static Flow Advance(Stream* stream) {
    const int status = BZ2_bzDecompress(stream);
    if (status == BZ_STREAM_END) return Flow::kEnd;
    return status == BZ_OK ? Flow::kMore : Flow::kDamaged;
  }
};

template <class Codec>
std::string Unpack(std::string& packed) {
  // Numbers as text shrink about fourfold. This stops a small file from filling the memory.
  const std::size_t limit = 50 * packed.size() + 64 * kPieceBytes;
  std::string text;
  for (std::size_t used = 0; std::string_view(packed).substr(used).starts_with(Codec::kMagic);) {
    typename Codec::Stream stream{};
    if (!Codec::Open(&stream)) throw std::bad_alloc();
    const std::unique_ptr<typename Codec::Stream, decltype(&Codec::Close)> closer(&stream,
                                                                                  Codec::Close);
    for (Flow flow = Flow::kMore; flow != Flow::kEnd;) {
      if (text.size() > limit) Refuse("it unpacks to over 50 times its size; unpack it first");
      const std::size_t offered = std::min(kPieceBytes, packed.size() - used);
      text.resize(text.size() + kPieceBytes);
      stream.next_in = reinterpret_cast<Codec::Byte*>(packed.data() + used);
      stream.avail_in = offered;
      stream.next_out = reinterpret_cast<Codec::Byte*>(&text[text.size() - kPieceBytes]);
      stream.avail_out = kPieceBytes;
      flow = Codec::Advance(&stream);
      if (flow == Flow::kDamaged) Refuse("its compressed data is damaged; download it again");
      if (flow == Flow::kMore && offered == 0 && stream.avail_out > 0) RefuseCutShort();
      used += offered - stream.avail_in;
      text.resize(text.size() - stream.avail_out);
    }
  }
  return text;
}

std::string PackGzip(const std::string& text) {
  z_stream stream{};
  if (deflateInit2(&stream, 4, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> closer(&stream, deflateEnd);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);  // Cannot fail within the bound.
  packed.resize(stream.total_out);
  return packed;
}

std::string PackBzip2(std::string& text) {
  auto size = static_cast<unsigned>(text.size() + text.size() / 100 + 600);  // The manual's bound.
  std::string packed(size, '\0');
  if (BZ2_bzBuffToBuffCompress(packed.data(), &size, text.data(), text.size(), 9, 0, 0) != BZ_OK) {
    throw std::bad_alloc();
  }
  packed.resize(size);
  return packed;
}

}  // namespace

std::string Unpacked(std::string bytes) {
  if (bytes.starts_with(Gzip::kMagic)) return Unpack<Gzip>(bytes);
  if (bytes.starts_with(Bzip2::kMagic)) return Unpack<Bzip2>(bytes);
  return bytes;
}

std::string Packed(Cpu& cpu, std::span<std::string> pieces, Packing packing) {
  cpu.ForEach(static_cast<int>(pieces.size()), [&](int i) {
    if (packing == Packing::kGzip) pieces[i] = PackGzip(pieces[i]);
    if (packing == Packing::kBzip2) pieces[i] = PackBzip2(pieces[i]);
  });
  std::size_t size = 0;
  for (const std::string& piece : pieces) size += piece.size();
  std::string joined;
  joined.reserve(size);
  for (std::string& piece : pieces) joined += std::exchange(piece, {});
  return joined;
}

}  // namespace rayweld
