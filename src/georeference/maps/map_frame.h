// The frame in which a model is fitted to the map.
//
// A map's coordinates are not Euclidean: its scale is not 1, its heights have no such scale, and
// they follow the Earth's curve. So everything is fitted in true metres on the plane that touches
// the Earth at the map's `offset`, turned to the grid's north. At the end the model gets the map's
// unit and scale.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "georeference/maps/crs.h"
#include "math/rigid.h"
#include "rayweld/alignment.h"

namespace rayweld {

class MapFrame {
 public:
  /// East, north and up, with no map.
  explicit MapFrame(const GpsFix& origin);
  /// The offset's z is in the unit of its x and y. A system without WKT is taken as Euclidean.
  MapFrame(const Crs& crs, const Vec3d& offset);

  const std::optional<Crs>& crs() const { return crs_; }
  const Vec3d& offset() const { return offset_; }
  /// If the frame's place on the Earth is known.
  const std::optional<GpsFix>& origin() const { return origin_; }
  /// The map's units in a true metre.
  double scale() const { return scale_; }

  /// Needs an origin.
  CameraPosition ToLocal(const GpsFix& fix) const;
  /// From any system. What cannot be converted is not finite.
  void ToLocal(const Crs& from, std::span<Vec3d> points) const;
  /// Needs a crs.
  void ToMap(std::span<Vec3d> points) const;

 private:
  void MeasureGrid();

  std::optional<Crs> crs_;
  Vec3d offset_{};
  std::optional<GpsFix> origin_;
  std::optional<Conversion> to_wgs84_;
  Mat3d grid_from_true_ = Identity<double, 3>();
  double scale_ = 1;
};

/// Heights stay as they are, in metres.
std::optional<GpsFix> ToFix(const Crs& from, const Vec3d& point);

/// A frame of the map `crs` whose offset is a round number near a point of the system `from`.
MapFrame FrameNear(const Crs& crs, const Crs& from, const Vec3d& point);

/// Exactly where the points of a model lie on its map.
std::vector<Vec3d> PointsOnMap(const Model& model, const MapCrs& map);

}  // namespace rayweld
