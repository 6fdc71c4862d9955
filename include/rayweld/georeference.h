// Puts a model on the map, by its photos' positions or by control points. See
// docs/georeferencing.md.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rayweld/image_io.h"
#include "rayweld/model.h"
#include "rayweld/verdict.h"

namespace rayweld {

enum class GeoreferenceFailure : std::uint8_t {
  kTooFewFixes,
  kOneSpot,
  kTooCloseTogether,  ///< For the error of the fixes.
  kAlongOneLine,
  kMirrored,  ///< The positions are a mirror image of the cameras, as in the wrong hemisphere.
  kTooFewControlPoints,
};

/// What says most about a model's tilt.
enum class TiltSource : std::uint8_t {
  kPositions,  ///< Of the cameras or of control points.
  kScene,      ///< Gravity, as the photos and their surfaces show it.
  kGimbal,     ///< Gravity, as a drone measured it.
};

/// Photos in a row whose altitudes share one offset.
struct Flight {
  std::string first_image;
  int fixes = 0;
  double height_offset_m = 0;  ///< By how much its altitudes lie above the model's.
};

/// A projected coordinate reference system. The model has its axes, its unit and its scale.
struct MapCrs {
  std::string name;                ///< As it was given, or the EPSG code of a UTM zone.
  std::array<double, 3> offset{};  ///< Add it to the model to get the CRS.
  double unit_m = 1;
  /// Empty for a site's own grid, and without PROJ. There is then no Georeference::origin either.
  std::string wkt;
};

struct ControlPointFit {
  std::string name;
  std::array<double, 3> position{};  ///< The given one, in the model's frame.
  std::array<double, 3> error_m{};   ///< From there to where its marks put it.
  int marks = 0;  ///< Those that were used. With one, the error is the shortest way to its ray.
};

struct RejectedControl {
  std::string name;
  std::optional<std::string> image;  ///< If only the mark in this photo is left out.
  std::string reason;
};

struct Georeference {
  std::optional<std::string> failure;  ///< Why the model was left as it was, and what to try.
  GpsFix origin;                       ///< Without an altitude if the fixes lack them.
  int fixes = 0;
  std::vector<std::string> outliers;  ///< The views whose fixes were too far off to be used.
  /// The RMS distance from the other fixes to their cameras, or the control points' RMS error.
  double residual_m = 0;
  /// The expected RMS angle by which the model is turned wrongly. It allows for errors that drift
  /// from one view to the next, but not for one that all fixes share.
  double uncertainty_deg = 0;
  std::optional<GeoreferenceFailure> failure_cause;  ///< If there is a `failure`.
  double scale_uncertainty = 0;                      ///< A deviation, as a share of every length.
  TiltSource tilt_source = TiltSource::kPositions;
  bool is_adjusted = false;     ///< Whether the model was also bent to fit, by bundle adjustment.
  std::vector<Flight> flights;  ///< If the altitudes jump.
  std::optional<MapCrs> crs;    ///< Otherwise the axes are metres east, north and up from `origin`.
  std::vector<ControlPointFit> control;
  std::vector<ControlPointFit> check;  ///< They are measured, and not fitted.
  std::vector<RejectedControl> rejected;
  std::vector<Warning> warnings;
  std::vector<std::string> notices;  ///< What was assumed or skipped.
};

/// Scales, turns and moves the model so that x, y and z are metres east, north and up from
/// `origin`, which is by default the most central fix. `fixes` has an entry for each view. Just
/// under half of them may be wrong, and without altitudes they count as level. It goes by the fixes
/// alone; AlignToPositions, in alignment.h, also uses gravity.
Georeference GeoreferenceModel(Model& model, std::span<const std::optional<GpsFix>> fixes,
                               const std::optional<GpsFix>& origin = std::nullopt);

}  // namespace rayweld
