// The similarity that takes a model to its photos' positions, and whether it can be trusted.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "georeference/gravity.h"
#include "georeference/similarity.h"
#include "rayweld/bundle.h"

namespace rayweld {

struct PositionFit {
  Georeference report;
  Similarity3d map_from_model;
  /// Of the views whose positions were used, without their flights' offsets.
  std::vector<PositionPrior> priors;
  /// Whether the priors are accurate enough to show a bend in the model.
  bool shows_bends = false;
};

/// `positions` has an entry for each view, and `photos` too unless it is empty. Without `gravity`,
/// positions that lack heights count as level.
PositionFit FitToPositions(const Model& model,
                           std::span<const std::optional<CameraPosition>> positions,
                           std::span<const PhotoMetadata> photos, std::optional<Gravity> gravity,
                           bool is_metric);

}  // namespace rayweld
