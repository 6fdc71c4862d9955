#include "rayweld/model_io.h"

#include <array>
#include <list>
#include <system_error>

#include "io/binary_writer.h"
#include "io/colmap_records.h"
#include "io/files.h"
#include "rayweld/files.h"

namespace rayweld {
namespace {

namespace fs = std::filesystem;
using colmap::Table;

constexpr std::array kTables{Table::kCameras, Table::kImages, Table::kPoints};

struct Encoding {
  std::string_view extension;
  decltype(&colmap::EncodeText) encode;
  decltype(&colmap::DecodeText) decode;

  fs::path File(const fs::path& folder, std::string_view stem) const {
    return folder / std::string(stem).append(extension);
  }
  fs::path File(const fs::path& folder, Table table) const {
    return File(folder, std::array{"cameras", "images", "points3D"}.at(static_cast<int>(table)));
  }
};

constexpr Encoding kBinary{
    .extension = ".bin", .encode = colmap::EncodeBinary, .decode = colmap::DecodeBinary};
constexpr Encoding kText{
    .extension = ".txt", .encode = colmap::EncodeText, .decode = colmap::DecodeText};

void RemoveFile(const fs::path& path) {
  std::error_code error;
  fs::remove(path, error);
  if (error) {
    Fail(ErrorKind::kUnwritableOutput, "cannot remove {}: {}; remove it, or choose another folder",
         path.string(), error.message());
  }
}

void RemoveTables(const fs::path& folder, const Encoding& encoding) {
  for (const Table table : kTables) RemoveFile(encoding.File(folder, table));
}

/// Where COLMAP finds these files, it takes the poses from them and not from `images`.
void RemoveRigs(const fs::path& folder) {
  for (const Encoding& encoding : {kBinary, kText}) {
    RemoveFile(encoding.File(folder, "rigs"));
    RemoveFile(encoding.File(folder, "frames"));
  }
}

}  // namespace

void WriteModel(const fs::path& folder, const Model& model, const WriteModelOptions& options) {
  const colmap::PointIds point_ids = colmap::FindPointIds(model);
  PrepareOutputFolder(folder);
  std::list<StagedFile> files;
  const auto stage = [&](const Encoding& encoding) {
    for (const Table table : kTables) {
      files.emplace_back(encoding.File(folder, table), encoding.encode(table, model, point_ids));
    }
  };
  if (options.format != ModelFormat::kText) stage(kBinary);
  if (options.format != ModelFormat::kBinary) stage(kText);

  RemoveRigs(folder);
  for (StagedFile& file : files) file.Commit();
  if (options.format == ModelFormat::kText) RemoveTables(folder, kBinary);
  if (options.format == ModelFormat::kBinary) RemoveTables(folder, kText);
}

Model ReadModel(const fs::path& folder) {
  for (const Encoding& encoding : {kBinary, kText}) {
    std::error_code ignored;
    if (!fs::exists(encoding.File(folder, Table::kCameras), ignored)) continue;
    Model model;
    for (const Table table : kTables) {
      ParseFile(encoding.File(folder, table),
                [&](const InputFile& file) { encoding.decode(table, file.All(), model); });
    }
    return model;
  }
  Refuse("{}: there is no cameras.bin or cameras.txt; name a model's folder, such as sparse/0",
         folder.string());
}

void RemoveModel(const fs::path& folder) {
  RemoveRigs(folder);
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
