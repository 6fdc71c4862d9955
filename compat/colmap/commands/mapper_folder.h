// The output folder of `mapper`, whose models are in 0, 1 and so on.
#pragma once

#include <filesystem>
#include <span>

#include "call.h"
#include "database/database.h"
#include "rayweld/files.h"
#include "rayweld/model.h"

namespace rayweld::stand_in {

/// Makes Commit take away all earlier models. Throws if one is not rayweld's, as it would then
/// stand beside the new ones as if it were part of the result.
void RetireModels(StagedFolder& out, std::span<const ImageRow> images);

/// Writes the model that a command has made of `input`. Scripts adjust `mapper`'s model in place
/// and may later run from the start again, so one that was rayweld's stays listed as such.
void WriteChangedModel(Call& call, const std::filesystem::path& input,
                       const std::filesystem::path& output, const Model& model);

}  // namespace rayweld::stand_in
