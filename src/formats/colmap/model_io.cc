#include "rayweld/model_io.h"

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <set>
#include <system_error>
#include <vector>

#include "formats/colmap/model_files.h"
#include "formats/colmap/model_rigs.h"
#include "formats/colmap/model_staging.h"
#include "formats/colmap/records.h"
#include "math/host_device.h"
#include "platform/input_file.h"
#include "platform/output/file_threads.h"
#include "platform/output/hidden_folder.h"
#include "platform/output/staged_file.h"
#include "rayweld/files.h"
#include "runtime/ordered_pipeline.h"

namespace rayweld {
namespace {

namespace fs = std::filesystem;
using colmap::RigTable;
using colmap::Table;

constexpr std::array kTables{Table::kCameras, Table::kImages, Table::kPoints};
constexpr std::array kRigTables{RigTable::kRigs, RigTable::kFrames};

using Rigs = colmap::RigTables;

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

/// Every file that a reader could take as part of a model. Where COLMAP finds `rigs` and `frames`,
/// it takes the poses from them and not from `images`.
std::set<fs::path> NamesOf(std::span<const Encoding> encodings) {
  std::set<fs::path> names;
  for (const Encoding& encoding : encodings) {
    for (const Table table : kTables) names.insert(encoding.File({}, table));
    for (const RigTable table : kRigTables) names.insert(encoding.File({}, table));
  }
  return names;
}

std::vector<Encoding> EncodingsOf(ModelFormat format) {
  if (format == ModelFormat::kBinaryAndText) return {kBinary, kText};
  return {format == ModelFormat::kBinary ? kBinary : kText};
}

std::set<fs::path> AllNames() { return NamesOf(std::array{kBinary, kText}); }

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
    ParseFile(encoding.File(folder, table),
              [&](const InputFile& file) { rigs[table] = encoding.decode_rigs(table, file); });
  }
  return rigs;
}

/// Whether it is worth hiding while it changes, unlike a project's or a home folder.
bool IsSmallAndFlat(const fs::path& folder) {
  constexpr int kMostFiles = 64;
  int count = 0;
  return std::ranges::all_of(fs::directory_iterator(folder), [&](const fs::directory_entry& entry) {
    return ++count <= kMostFiles && !fs::is_directory(entry.symlink_status());
  });
}

void RequireModelTables(const fs::path& folder, const std::set<fs::path>& names) {
  for (const fs::path& name : names) {
    std::error_code missing;
    const fs::file_status status = fs::symlink_status(folder / name, missing);
    if (!fs::exists(status) || colmap::IsModelTable(folder / name)) continue;
    Fail(ErrorKind::kUnwritableOutput,
         "{} is {}, and is in the way of the new model; move it, or choose another folder",
         (folder / name).string(),
         fs::is_symlink(status) ? "a symbolic link" : "not part of a COLMAP model");
  }
}

/// Encodes pieces of a table on all threads while it appends the earlier ones.
void AppendTable(Cpu& cpu, const Encoding& encoding, Table table, const Model& model,
                 const colmap::PointIds& point_ids, const StagedFile::Append& append) {
  constexpr std::size_t kPiecesInFlight = 8;
  const std::size_t records = colmap::WholeTable(table, model).end;
  const std::size_t per_piece = table == Table::kImages ? 8 : 16'384;  // A megabyte or two.
  const auto encode = [&](std::size_t i) {
    return encoding.encode({table, i * per_piece, std::min(records, (i + 1) * per_piece)}, model,
                           point_ids);
  };
  RunInOrder(cpu, std::max<std::size_t>(1, DivideUp(records, per_piece)), kPiecesInFlight, encode,
             append);
}

/// Those of the `older` files that are not replaced are removed.
void WriteTables(const fs::path& folder, const Model& model, const Rigs& rigs, ModelFormat format,
                 std::set<fs::path> older) try {
  Cpu one_thread(1);
  const colmap::PointIds point_ids = colmap::FindPointIds(one_thread, model);
  const FolderLock lock(folder);
  RequireModelTables(folder, older);
  std::deque<StagedFile> files;
  const auto stage = [&](const fs::path& name, const auto&... contents) {
    files.emplace_front(folder / name,
                        contents...);  // So `cameras`, which marks a model, comes last.
    older.erase(name);
  };
  for (const Encoding& encoding : EncodingsOf(format)) {
    for (const Table table : kTables) {
      stage(encoding.File({}, table), Sync::kYes, [&](const StagedFile::Append& append) {
        AppendTable(one_thread, encoding, table, model, point_ids, append);
      });
    }
    for (const auto& [table, records] : rigs) {
      stage(encoding.File({}, table), encoding.encode_rigs(records));
    }
  }
  ForEachFile(files.size(), [&](std::size_t i) { files[i].Flush(); });
  const fs::path real = fs::canonical(folder);
  std::optional<HiddenFolder> hidden;
  if (IsSmallAndFlat(real)) {
    hidden.emplace(real, real.parent_path() / (".rayweld-old-" + real.filename().string()));
  }
  for (StagedFile& file : files) file.TemporaryPath();  // The last step that needs space.
  for (StagedFile& file : files) file.Commit(Sync::kNo);
  for (const fs::path& name : older) fs::remove((hidden ? hidden->path() : real) / name);
  SyncToDisk(hidden ? hidden->path() : real);
  if (hidden) hidden->Reveal();
} catch (const fs::filesystem_error& error) {
  FailToWrite(folder, error.code());
}

}  // namespace

void WriteModel(const fs::path& folder, const Model& model, const WriteModelOptions& options) {
  WriteTables(folder, model, colmap::RigTablesOf(model), options.format, AllNames());
}

void CheckModelFolder(const fs::path& folder) { RequireModelTables(folder, AllNames()); }

void CheckModelFolder(const StagedFolder& out, const fs::path& name) {
  for (const fs::path& file : AllNames()) out.CheckOwnership(name / file);
}

void StageModel(StagedFolder& out, const fs::path& name, const Model& model,
                const WriteModelOptions& options) {
  Cpu one_thread(1);
  StageModelWith(one_thread, out, name, model, options);
}

void StageModelWith(Cpu& cpu, StagedFolder& out, const fs::path& name, const Model& model,
                    const WriteModelOptions& options) {
  const colmap::PointIds point_ids = colmap::FindPointIds(cpu, model);
  const Rigs rigs = colmap::RigTablesOf(model);
  for (const fs::path& file : AllNames()) out.Retire(name / file);
  for (const Encoding& encoding : EncodingsOf(options.format)) {
    std::array<fs::path, kTables.size()> paths;
    std::ranges::transform(kTables, paths.begin(),
                           [&](Table table) { return out.Stage(encoding.File(name, table)); });
    cpu.ForEach(kTables.size(), [&](int i) {
      StagedFile(paths[i], Sync::kYes, [&](const StagedFile::Append& append) {
        AppendTable(cpu, encoding, kTables[i], model, point_ids, append);
      }).Commit(Sync::kNo);
    });
    for (const auto& [table, records] : rigs) {
      WriteWholeFile(out.Stage(encoding.File(name, table)), encoding.encode_rigs(records));
    }
  }
}

Model ReadModel(const fs::path& folder) {
  const Encoding encoding = FindEncoding(folder);
  colmap::Decoded decoded;
  for (const Table table : kTables) {
    ParseFile(encoding.File(folder, table),
              [&](const InputFile& file) { encoding.decode(table, file, decoded); });
  }
  try {
    colmap::AddRigs(ReadRigs(folder), decoded.model);
  } catch (const Error& error) {
    // The three files are a whole model. Those of rigs may be left from another one, or be damaged.
    if (error.kind() != ErrorKind::kUnreadableInput) throw;
  }
  return std::move(decoded.model);
}

void CopyModel(const fs::path& from, const fs::path& to, const WriteModelOptions& options) {
  std::error_code missing;
  WriteTables(
      to, ReadModel(from), ReadRigs(from), options.format,
      fs::equivalent(from, to, missing) ? NamesOf(EncodingsOf(options.format)) : AllNames());
}

}  // namespace rayweld
