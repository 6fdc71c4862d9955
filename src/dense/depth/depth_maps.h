#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "dense/viewpoints.h"
#include "rayweld/dense.h"

namespace rayweld::dense {

struct DepthRun {
  std::uint64_t seed = 0;
  /// For planes that do not fit the device; by default a temporary folder. It must be another one
  /// for any other input, and is left to the caller to remove.
  std::optional<std::filesystem::path> folder;
  bool keeps_all = false;  ///< Writes the planes there in any case, so that a later run resumes.
};

struct DepthSummary {
  std::vector<int> lone_views;  ///< Those without a neighbour, whose maps are empty.
  int reused = 0;
  bool is_clipped = false;  ///< To the hull of an object that the cameras go round.
};

/// Gets each view's maps, one at a time. What it returns is then called on any thread.
using DepthSink = std::function<std::function<void()>(int view, DepthMap map)>;

/// The result does not depend on how much fits the device.
DepthSummary EstimateDepths(Context& context, const Model& model, const PixelSource& pixels,
                            const DepthRun& run, const DepthSink& sink);

/// Throws unless two views stand apart. For a check before any photo is read.
void RequireBaseline(const Model& model);

}  // namespace rayweld::dense
