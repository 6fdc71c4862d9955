// A signed distance to the points' tangent planes, with kernels as wide as the points are large
// (Fuhrmann and Goesele, "Floating scale surface reconstruction", 2014). It exists only near them.
#pragma once

#include <vector>

#include "dense/mesh/lattice.h"
#include "rayweld/dense.h"

namespace rayweld::dense {

struct FieldValue {
  float distance = 0;  ///< Positive on the cameras' side.
  float weight = 0;    ///< About 3 on a surface, and 0 where there is no value.
  Vec3f colour{};
};

class DistanceField {
 public:
  /// Each level has cells of twice the side of the one before.
  static constexpr int kLevels = 12;

  DistanceField(Cpu& cpu, const PointCloud& cloud);

  /// The corners of a level's lattice that its points are nearest to.
  const KeySet& occupied(int level) const { return levels_[level].corners; }
  Vec3d PositionOf(int level, Key corner) const {
    return centre_ + SideOf(level) * PlaceOf(corner);
  }
  FieldValue At(int level, Key corner) const;

 private:
  /// The mean of the points at one corner.
  struct Sample {
    Vec3f offset;  ///< From that corner, in cells.
    Vec3f normal;
    Vec3f colour;
    float weight;
  };
  struct Level {
    KeySet corners;
    std::vector<Sample> samples;
  };

  double SideOf(int level) const { return finest_side_ * (1 << level); }

  Vec3d centre_{};
  double finest_side_ = 1;
  std::array<Level, kLevels> levels_;
};

}  // namespace rayweld::dense
