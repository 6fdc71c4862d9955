// COLMAP models and point clouds; see docs/formats.md.
#pragma once

#include <cstdint>
#include <filesystem>

#include "rayweld/files.h"
#include "rayweld/model.h"

namespace rayweld {

enum class ModelFormat : std::uint8_t { kBinary, kText, kBinaryAndText };

struct WriteModelOptions {
  ModelFormat format = ModelFormat::kBinary;
};

/// Writes `cameras`, `images`, `points3D` and, for a model with rigs, `rigs` and `frames` into a
/// folder, which is created if needed. They replace an older model there as a whole, with those of
/// its files that COLMAP would mix with these. Throws kUnwritableOutput if a file has such a name
/// and is no part of a model.
void WriteModel(const std::filesystem::path& folder, const Model& model,
                const WriteModelOptions& options = {});

/// The same for the subfolder `name`, as one part of a result.
void StageModel(StagedFolder& out, const std::filesystem::path& name, const Model& model,
                const WriteModelOptions& options = {});

/// Throws if a file is in the way of WriteModel, or of StageModel. For a check before a long job.
void CheckModelFolder(const std::filesystem::path& folder);
void CheckModelFolder(const StagedFolder& out, const std::filesystem::path& name);

/// Reads the binary model in a folder or, if there is none, the text one. The poses are those of
/// `images`. Rigs of several cameras are read too, if they agree with those.
Model ReadModel(const std::filesystem::path& folder);

/// Writes the model of one folder into another, with COLMAP's `rigs` and `frames` if it has them.
/// If the two are one folder, the files of the other encoding stay.
void CopyModel(const std::filesystem::path& from, const std::filesystem::path& to,
               const WriteModelOptions& options = {});

/// Writes the points and their colours as a binary PLY file. Positions are floats, or doubles for a
/// model far from its origin, as in UTM coordinates.
void WritePly(const std::filesystem::path& path, const Model& model);

}  // namespace rayweld
