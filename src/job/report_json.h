// report.json; see docs/command-line.md.
#pragma once

#include <string>

#include "rayweld/job.h"

namespace rayweld {

/// With `has_outcome` false, the job ended before it read any photo.
std::string ReportJson(Context& context, const JobResult& job, const PhotoOptions& options,
                       bool has_outcome);

}  // namespace rayweld
