#pragma once

#include <nlohmann/json_fwd.hpp>

#include "export/report/report_page.h"
#include "rayweld/densify.h"

namespace rayweld {

/// Throws unless the options are sound and `out` may be written. For a check before a long job.
void CheckDensify(const std::filesystem::path& out, const DenseOptions& options);

/// Densify, for a job that has a page of its own.
DenseResult DensifyForJob(Context& context, const Model& model, const std::filesystem::path& photos,
                          const std::filesystem::path& out, const DenseOptions& options,
                          DensePreview& preview);

std::string DenseReport(Context& context, const DenseResult& result);

/// As in the result's report, without what all reports have.
nlohmann::ordered_json DenseJson(const DenseResult& result);

}  // namespace rayweld
