#include <array>
#include <cstring>

#include "formats/binary_writer.h"
#include "formats/colmap/records.h"
#include "formats/colmap/rigs.h"

namespace rayweld::colmap {
namespace {

/// Copies into a string that is already long enough, which is several times faster than appending.
struct BinaryWriter {
  void Put(const void* from, std::size_t count) {
    if (used + count > bytes.size()) bytes.resize(2 * (used + count));
    std::memcpy(&bytes[used], from, count);
    used += count;
  }
  template <class T>
  void Number(T value) {
    Put(&value, sizeof value);
  }
  void Count(std::uint64_t count) { Number(count); }
  void LensName(Lens lens) { Number(static_cast<std::int32_t>(lens)); }
  void Sensor(SensorKind kind) { Number(kind.index); }
  void Name(const std::string& name) { Put(name.c_str(), name.size() + 1); }
  static void EndLine() {}

  std::string bytes;
  std::size_t used = 0;
};

/// Nothing is allocated from a count, so one that the file does not hold costs no memory.
class BinaryReader {
 public:
  explicit BinaryReader(std::string_view bytes) : rest_(bytes) {}

  template <class T>
  void Number(T& value) {
    std::memcpy(&value, Take(sizeof value).data(), sizeof value);
  }

  Lens LensName() {
    std::int32_t id = 0;
    Number(id);
    for (const LensDescription& description : kLenses) {
      if (static_cast<std::int32_t>(description.lens) == id) return description.lens;
    }
    RefuseLens(std::to_string(id));
  }

  SensorKind Sensor() {
    SensorKind kind;
    Number(kind.index);
    if (kind.index >= kSensorNames.size()) RefuseSensor(std::to_string(kind.index));
    return kind;
  }

  std::string_view Name() {
    const std::string_view name = Take(rest_.find('\0'));
    Take(1);
    return name;
  }

  std::uint64_t PointId() {
    std::uint64_t id = 0;
    Number(id);
    return id;
  }

  template <class Read>
  void ForEachItem(const Read& read) {
    std::uint64_t count = 0;
    Number(count);
    if (count > rest_.size()) RefuseCutShort();
    for (; count > 0; --count) read();
  }

  template <class Read>
  void ForEachRecord(const Read& read) {
    ForEachItem(read);
    if (!rest_.empty()) Refuse("{} bytes follow the last record; export it again", rest_.size());
  }

 private:
  std::string_view Take(std::size_t count) {
    if (count > rest_.size()) RefuseCutShort();
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view rest_;
};

/// Close to the size of a piece, to spare the copies of a growing string.
std::size_t ExpectedBytes(const Piece& piece, const Model& model) {
  std::size_t bytes = 8;
  if (piece.table == Table::kPoints) {
    const std::size_t seen = model.track_offsets[piece.end] - model.track_offsets[piece.first];
    bytes += 51 * (piece.end - piece.first) + 8 * seen;
  }
  for (std::size_t v = piece.first; piece.table == Table::kImages && v < piece.end; ++v) {
    bytes += 73 + model.views[v].name.size() + 24 * model.views[v].pixels.size();
  }
  return bytes;
}

}  // namespace

std::string EncodeBinary(const Piece& piece, const Model& model, const PointIds& point_ids) {
  BinaryWriter writer;
  writer.bytes.resize(ExpectedBytes(piece, model));
  WritePiece(writer, piece, model, point_ids);
  writer.bytes.resize(writer.used);
  return std::move(writer.bytes);
}

void DecodeBinary(Table table, const InputFile& file, Decoded& decoded) {
  const std::string bytes = file.All();
  BinaryReader reader(bytes);
  ReadTable(reader, table, decoded);
}

std::string EncodeRigsBinary(const RigRecords& records) {
  BinaryWriter writer;
  WriteRigRecords(writer, records);
  writer.bytes.resize(writer.used);
  return std::move(writer.bytes);
}

RigRecords DecodeRigsBinary(RigTable table, const InputFile& file) {
  const std::string bytes = file.All();
  BinaryReader reader(bytes);
  return ReadRigRecords(reader, table);
}

}  // namespace rayweld::colmap
