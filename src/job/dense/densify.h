#pragma once

#include <nlohmann/json_fwd.hpp>

#include "rayweld/densify.h"

namespace rayweld {

/// Throws unless the options are sound and `out` may be written. For a check before a long job.
void CheckDensify(const std::filesystem::path& out, const DenseOptions& options);

/// As in the result's report, without what all reports have.
nlohmann::ordered_json DenseJson(const DenseResult& result);

}  // namespace rayweld
