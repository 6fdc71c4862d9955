// Fits a model to ground control points.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "georeference/survey_lists.h"
#include "rayweld/alignment.h"

namespace rayweld {

/// Why these could not place any model, if so.
std::optional<std::string> FaultOfLayout(std::span<const ControlPoint> points);

/// The points and `positions` are in metres, with z up. `positions` and `photos` are empty, or have
/// an entry for each view.
Georeference AlignToControl(Context& context, Model& model, std::span<const ControlPoint> points,
                            std::span<const std::optional<CameraPosition>> positions,
                            std::span<const PhotoMetadata> photos, const AlignOptions& options);

/// Adds the check points among `points` to the report of a model that is in their frame.
void MeasureCheckPoints(const Model& model, std::span<const ControlPoint> points,
                        Georeference& report);

}  // namespace rayweld
