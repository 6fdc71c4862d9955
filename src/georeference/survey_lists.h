// OpenDroneMap's gcp_list.txt and geo.txt; see docs/georeferencing.md.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "math/matrix.h"

namespace rayweld {

struct ListedMark {
  std::string image;
  Vec2d pixel{};
};

struct ControlPoint {
  std::string name;
  Vec3d position{};
  bool has_height = true;
  bool is_check = false;
  std::vector<ListedMark> marks;  ///< At most one in each photo.
};

struct ListedPosition {
  std::string image;
  Vec3d position{};
  bool has_height = true;
  std::optional<double> horizontal_accuracy_m;
  std::optional<double> vertical_accuracy_m;
};

template <class Entry>
struct SurveyList {
  std::string crs;  ///< The first line.
  std::vector<Entry> entries;
  std::vector<std::string> notices;  ///< Of lines that were passed over.
};

/// `names` are the photos'. Both throw kUnreadableInput, with the line at fault.
SurveyList<ControlPoint> ParseControlList(std::string_view text,
                                          std::span<const std::string> names);
SurveyList<ListedPosition> ParsePositionList(std::string_view text,
                                             std::span<const std::string> names);

}  // namespace rayweld
