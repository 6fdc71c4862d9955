#pragma once

#include <filesystem>

#include "rayweld/job.h"
#include "shell/command.h"

namespace rayweld::cli {

void PrintDense(Console& console, const DenseResult& dense, const std::filesystem::path& out);

/// Prints what became of a job, and makes its report the command's result.
Status Summarise(Console& console, const JobResult& job, const std::filesystem::path& out,
                 Json& result);

}  // namespace rayweld::cli
