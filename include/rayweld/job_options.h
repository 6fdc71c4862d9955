// The job's options as data, from which each front end makes its flags or keywords.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "rayweld/job.h"

namespace rayweld {

/// An enumeration, whose values are the indices of its names.
struct Choice {
  std::uint8_t* index = nullptr;
  std::vector<std::string_view> names;
};

/// A calibration, which is read by the light of its lens model.
struct CalibrationField {
  std::vector<double>* parameters = nullptr;
  const std::optional<Lens>* lens = nullptr;
};

struct StoreField {
  StoreUse* use = nullptr;
  std::optional<std::filesystem::path>* folder = nullptr;
};

struct JobOption {
  const char* keyword = "";  ///< Python's.
  const char* flag = "";     ///< The command line's.
  const char* help = "";
  /// The member that it sets. A front end knows how to read each type, and no option by name.
  std::variant<bool*, int*, std::uint64_t*, std::optional<int>*, std::vector<int>*,
               std::optional<std::filesystem::path>*, Choice, std::optional<Lens>*,
               CalibrationField, decltype(PhotoOptions::pairs)*, StoreField, std::vector<double>*,
               std::optional<std::string>*>
      field;
  bool suits_rendered_photos = true;
  bool is_in_short_help = true;
};

/// Every option, pointing into `options`. The lens model comes before the calibration.
std::vector<JobOption> DescribeOptions(JobOptions& options);

/// For "auto", "exhaustive" and "sequential".
std::optional<Pairing> PairingNamed(std::string_view name);

}  // namespace rayweld
