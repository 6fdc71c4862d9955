// Similarities between two sets of points, some of which may be wrong.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "math/rigid.h"
#include "rayweld/model_transform.h"

namespace rayweld {

/// x' = motion (scale x).
struct Similarity3d {
  double scale = 1;
  Rigid3d motion;

  Vec3d operator*(const Vec3d& x) const { return motion * (scale * x); }
  Similarity ToPublic() const { return {scale, ToPose(motion)}; }
};

struct PointPair {
  Vec3d from{};
  Vec3d to{};
};

inline double HorizontalNorm(const Vec3d& v) { return std::hypot(v[0], v[1]); }

/// By least squares (Umeyama, 1991). Nothing if either set is one spot.
std::optional<Similarity3d> FitLeastSquares(std::span<const PointPair> pairs);

struct MedianFit {
  Similarity3d similarity;
  double typical_error = 0;  ///< About the median.
};

/// By least median of squares (Rousseeuw, 1984). That needs no threshold, so it suits a phone's
/// metres and a surveyor's centimetres alike. There must be three pairs.
///
/// With `down`, that direction goes to -z, and only x and y count.
std::optional<MedianFit> FitLeastMedian(std::span<const PointPair> pairs,
                                        const std::optional<Vec3d>& down = std::nullopt);

/// With x and y of `to` exchanged.
std::vector<PointPair> Mirrored(std::span<const PointPair> pairs);

/// The RMS extents of points along their best line, and away from it.
struct Extents {
  double length = 0;
  double width = 0;
};
Extents ExtentsOf(std::span<const Vec3d> points);

/// Of each coordinate by itself.
Vec3d MedianPoint(std::span<const Vec3d> points);
/// The index of the point nearest to that.
std::size_t MostCentral(std::span<const Vec3d> points);

}  // namespace rayweld
