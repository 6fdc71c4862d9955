// What `reconstruct` and `demo` share: photos in, an output folder out.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "command.h"
#include "photo_flags.h"
#include "rayweld/undistort.h"

namespace rayweld::cli {

class ReconstructionJob {
 public:
  /// Appends the job's options to a command's own arguments.
  std::vector<Argument> WithOptions(std::vector<Argument> arguments);

  std::uint64_t seed() const { return flags_.seed(); }

  /// With `truth`, the report also holds the pose error.
  Status Run(Session& session, const std::filesystem::path& photos,
             const std::filesystem::path& out, const std::optional<Model>& truth, Json& report,
             const std::optional<UndistortOptions>& undistort = std::nullopt) const;

 private:
  PhotoFlags flags_;
  bool text_ = false;
};

}  // namespace rayweld::cli
