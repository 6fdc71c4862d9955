// Brings a model into another frame: that of known camera positions, of gravity, or of the Earth.
// See docs/georeferencing.md.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "rayweld/context.h"
#include "rayweld/georeference.h"
#include "rayweld/model_transform.h"

namespace rayweld {

/// Between WGS84's angles and its Cartesian coordinates (ECEF). A missing altitude counts as 0.
std::array<double, 3> EarthCentred(const GpsFix& fix);
GpsFix FixAt(const std::array<double, 3>& earth_centred);

/// Takes ECEF coordinates to metres east, north and up from `origin`.
Pose LocalFromEarth(const GpsFix& origin);

/// Where a photo was taken, in metres.
struct CameraPosition {
  std::array<double, 3> position{};
  bool has_height = true;
  std::optional<std::array<double, 3>> deviation;  ///< Along each axis, if it is known.
};

/// In metres east, north and up from `origin`.
CameraPosition PositionOf(const GpsFix& fix, const GpsFix& origin);

struct AlignOptions {
  /// Whether the positions' z points up. Gravity then checks them, and gives what they leave open.
  bool is_z_up = true;
  /// Whether positions that are accurate enough to show a bend become priors in an adjustment.
  bool adjust = true;
  bool refine_focal_length = true;
  bool refine_distortion = true;
  bool is_metric = false;  ///< The model is in metres already, as a rig's baseline makes it.
};

/// Moves the model into the frame of `positions`, which has an entry for each view. Just under half
/// of them may be wrong. `photos` is empty, or has each view's orientation, time and gimbal angles.
Georeference AlignToPositions(Context& context, Model& model,
                              std::span<const std::optional<CameraPosition>> positions,
                              std::span<const PhotoMetadata> photos = {},
                              const AlignOptions& options = {});

/// The least-squares fit to the most pairs that it brings within `max_error`, by RANSAC. Nothing if
/// there are not three such pairs.
std::optional<Similarity> FitSimilarity(std::span<const std::array<double, 3>> from,
                                        std::span<const std::array<double, 3>> to,
                                        double max_error);

/// Unit vectors in the model's frame.
struct SceneAxes {
  std::array<double, 3> down{};
  /// If walls stand at right angles: of their directions, the one nearest to the photos' rows.
  std::optional<std::array<double, 3>> right;
};

/// From how the photos were held and from the flat surfaces that they show, as the mapper's
/// Orient::kUpright does. `photos` is empty, or has each view's orientation.
SceneAxes FindSceneAxes(Context& context, const Model& model,
                        std::span<const PhotoMetadata> photos = {});

}  // namespace rayweld
