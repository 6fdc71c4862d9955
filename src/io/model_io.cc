#include "rayweld/model_io.h"

#include <array>
#include <list>
#include <map>
#include <system_error>
#include <vector>

#include "io/binary_writer.h"
#include "io/colmap_records.h"
#include "io/colmap_rigs.h"
#include "io/files.h"
#include "rayweld/files.h"

namespace rayweld {
namespace {

namespace fs = std::filesystem;
using colmap::RigTable;
using colmap::Table;

constexpr std::array kTables{Table::kCameras, Table::kImages, Table::kPoints};
constexpr std::array kRigTables{RigTable::kRigs, RigTable::kFrames};

using Rigs = std::map<RigTable, colmap::RigRecords>;

struct Encoding {
  std::string_view extension;
  decltype(&colmap::EncodeText) encode;
  decltype(&colmap::DecodeText) decode;
  decltype(&colmap::EncodeRigsText) encode_rigs;
  decltype(&colmap::DecodeRigsText) decode_rigs;

  fs::path File(const fs::path& folder, std::string_view stem) const {
    return folder / std::string(stem).append(extension);
  }
  fs::path File(const fs::path& folder, Table table) const {
    return File(folder, std::array{"cameras", "images", "points3D"}.at(static_cast<int>(table)));
  }
  fs::path File(const fs::path& folder, RigTable table) const {
    return File(folder, table == RigTable::kRigs ? "rigs" : "frames");
  }
};

constexpr Encoding kBinary{.extension = ".bin",
                           .encode = colmap::EncodeBinary,
                           .decode = colmap::DecodeBinary,
                           .encode_rigs = colmap::EncodeRigsBinary,
                           .decode_rigs = colmap::DecodeRigsBinary};
constexpr Encoding kText{.extension = ".txt",
                         .encode = colmap::EncodeText,
                         .decode = colmap::DecodeText,
                         .encode_rigs = colmap::EncodeRigsText,
                         .decode_rigs = colmap::DecodeRigsText};

void RemoveFile(const fs::path& path) {
  std::error_code error;
  fs::remove(path, error);
  if (error) {
    Fail(ErrorKind::kUnwritableOutput, "cannot remove {}: {}; remove it, or choose another folder",
         path.string(), error.message());
  }
}

/// Where COLMAP finds these files, it takes the poses from them and not from `images`.
void RemoveRigs(const fs::path& folder, const Encoding& encoding) {
  for (const RigTable table : kRigTables) RemoveFile(encoding.File(folder, table));
}

void RemoveTables(const fs::path& folder, const Encoding& encoding) {
  RemoveRigs(folder, encoding);
  for (const Table table : kTables) RemoveFile(encoding.File(folder, table));
}

Encoding FindEncoding(const fs::path& folder) {
  for (const Encoding& encoding : {kBinary, kText}) {
    std::error_code ignored;
    if (fs::exists(encoding.File(folder, Table::kCameras), ignored)) return encoding;
  }
  Refuse("{}: there is no cameras.bin or cameras.txt; name a model's folder, such as sparse/0",
         folder.string());
}

Rigs ReadRigs(const fs::path& folder) {
  const Encoding encoding = FindEncoding(folder);
  Rigs rigs;
  for (const RigTable table : kRigTables) {
    std::error_code ignored;
    if (!fs::exists(encoding.File(folder, table), ignored)) continue;
    ParseFile(encoding.File(folder, table), [&](const InputFile& file) {
      rigs[table] = encoding.decode_rigs(table, file.All());
    });
  }
  return rigs;
}

/// Replaces the files of the format's encodings.
void WriteTables(const fs::path& folder, const Model& model, const Rigs& rigs, ModelFormat format) {
  const colmap::PointIds point_ids = colmap::FindPointIds(model);
  PrepareOutputFolder(folder);
  std::vector<Encoding> encodings;
  if (format != ModelFormat::kText) encodings.push_back(kBinary);
  if (format != ModelFormat::kBinary) encodings.push_back(kText);
  std::list<StagedFile> files;
  for (const Encoding& encoding : encodings) {
    for (const Table table : kTables) {
      files.emplace_back(encoding.File(folder, table), encoding.encode(table, model, point_ids));
    }
    for (const auto& [table, records] : rigs) {
      files.emplace_back(encoding.File(folder, table), encoding.encode_rigs(records));
    }
  }
  for (const Encoding& encoding : encodings) RemoveRigs(folder, encoding);
  for (StagedFile& file : files) file.Commit();
}

void RemoveOtherEncoding(const fs::path& folder, ModelFormat format) {
  if (format == ModelFormat::kText) RemoveTables(folder, kBinary);
  if (format == ModelFormat::kBinary) RemoveTables(folder, kText);
}

}  // namespace

void WriteModel(const fs::path& folder, const Model& model, const WriteModelOptions& options) {
  WriteTables(folder, model, {}, options.format);
  RemoveOtherEncoding(folder, options.format);
}

Model ReadModel(const fs::path& folder) {
  const Encoding encoding = FindEncoding(folder);
  Model model;
  for (const Table table : kTables) {
    ParseFile(encoding.File(folder, table),
              [&](const InputFile& file) { encoding.decode(table, file.All(), model); });
  }
  return model;
}

void CopyModel(const fs::path& from, const fs::path& to, const WriteModelOptions& options) {
  WriteTables(to, ReadModel(from), ReadRigs(from), options.format);
  if (!fs::equivalent(from, to)) RemoveOtherEncoding(to, options.format);
}

void RemoveModel(const fs::path& folder) {
  RemoveTables(folder, kBinary);
  RemoveTables(folder, kText);
  std::error_code not_empty;
  if (fs::is_directory(fs::symlink_status(folder, not_empty))) fs::remove(folder, not_empty);
}

void WritePly(const fs::path& path, const Model& model) {
  std::string bytes = fmt::format(
      "ply\nformat binary_little_endian 1.0\nelement vertex {}\n"
      "property float x\nproperty float y\nproperty float z\n"
      "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n",
      model.points.size());
  bytes.reserve(bytes.size() + model.points.size() * (3 * sizeof(float) + 3));
  for (const Point& point : model.points) {
    for (const double value : point.position) AppendBinary(bytes, static_cast<float>(value));
    for (const std::uint8_t value : point.colour) AppendBinary(bytes, value);
  }
  WriteWholeFile(path, bytes);
}

}  // namespace rayweld
