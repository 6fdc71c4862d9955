#pragma once

#include <optional>
#include <span>
#include <vector>

#include "video/frame_survey.h"

namespace rayweld {

/// The sharpest frame near each of `wanted` evenly spaced marks of travel, in order. A mark with
/// no sharp frame near it gives none. There must be at least one frame.
std::vector<int> ChooseFrames(std::span<const FrameMeasure> frames, std::optional<int> wanted);

}  // namespace rayweld
