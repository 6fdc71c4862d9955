#pragma once

#include <array>
#include <cmath>

#include "dense/grid.h"
#include "math/rigid.h"
#include "rayweld/buffer.h"
#include "rayweld/dense.h"
#include "runtime/atomic.h"

namespace rayweld::dense {

using Rgb = std::array<std::uint8_t, 3>;

inline constexpr int kMaxFusedViews = 10;

struct FusedView {
  Grid<const float> depths;
  Grid<const Vec3f> normals;
  Grid<const Rgb> colours;
  Rigid<float> from_own;  ///< From the frame of the camera whose pixels are being fused.
  Vec2f focal_px;
  Vec2f centre_px;
  int index = 0;

  constexpr Vec3f Ray(float x, float y) const {
    return {(x - centre_px[0]) / focal_px[0], (y - centre_px[1]) / focal_px[1], 1};
  }
  HOST_DEVICE float PixelSize(float depth) const { return depth / std::abs(focal_px[0]); }
};

/// Averages each pixel's point with those of the views that agree. Of these, the view that sees it
/// in most detail keeps it, so no view waits for another. A point goes if half as many views see
/// through it (Merrell et al., "Real-time visibility-based fusion of depth maps", 2007).
struct FusePixels {
  /// A share of the depth, and the cosine of 45 degrees, within which two views agree.
  static constexpr float kMostApart = 0.01F;
  static constexpr float kLeastNormalCosine = 0.7F;
  /// The cosine of 65 degrees. A view that sees a surface more aslant has few pixels on it.
  static constexpr float kLeastKeeperCosine = 0.42F;

  FusedView own;
  std::array<FusedView, kMaxFusedViews> others;
  int other_count = 0;
  Rigid<float> cloud_from_own;
  Span<DensePoint> points;
  Span<int> is_kept;
  /// Of a sample of the points: their count, and the sum of their noise in 64ths of their size.
  Span<int> noise;

  constexpr int size() const { return own.depths.size(); }
  HOST_DEVICE void operator()(int i) const {
    is_kept[i] = 0;
    const float depth = own.depths.data[i];
    const Vec3f normal = own.normals.data[i];
    if (!(depth > 0) || !std::isfinite(depth + SquaredNorm(normal)) || SquaredNorm(normal) == 0)
      return;
    const int x = i % own.depths.width;
    const int y = i / own.depths.width;
    const Vec3f point = own.Ray(x, y) * depth;
    // The margins keep two views from each leaving the point to the other.
    const int rank = Rank(own.PixelSize(depth) * (1 - 2 * kMostApart));
    Vec3f normals = normal;
    Vec3f colours = ToFloats(own.colours.data[i]);
    float rise = 0;
    float squared_rise = 0;
    float weights = 1;
    int views = 1;
    int seeing_through = 0;
    for (int index = 0; index < other_count; ++index) {
      const FusedView& other = others[index];
      const Vec3f there = other.from_own * point;
      const float* found =
          other.depths.At(there[0] / there[2] * other.focal_px[0] + other.centre_px[0],
                          there[1] / there[2] * other.focal_px[1] + other.centre_px[1]);
      if (found == nullptr) continue;
      seeing_through += there[2] > 0 && *found > (1 + 3 * kMostApart) * there[2] ? 1 : 0;
      if (!(std::abs(*found - there[2]) < kMostApart * there[2])) continue;
      const auto pixel = static_cast<int>(found - other.depths.data);
      const Vec3f facing = other.from_own.rotation * normal;
      if (!(Dot(other.normals.data[pixel], facing) > kLeastNormalCosine)) continue;
      const int other_rank = Rank(other.PixelSize(there[2]) * (1 + 2 * kMostApart));
      if ((other_rank < rank || (other_rank == rank && other.index < own.index)) &&
          -Dot(facing, Normalized(there)) > kLeastKeeperCosine) {
        return;
      }
      const int row = pixel / other.depths.width;
      const float weight = Square(own.PixelSize(depth) / other.PixelSize(there[2]));
      const float above = Dot(facing, other.Ray(pixel % other.depths.width, row) * *found - there);
      rise += weight * above;
      squared_rise += weight * Square(above);
      normals += weight * (Transpose(other.from_own.rotation) * other.normals.data[pixel]);
      colours += weight * ToFloats(other.colours.data[pixel]);
      weights += weight;
      ++views;
    }
    if (views < (other_count > 2 ? 3 : 2) || 2 * seeing_through >= views) return;
    const float slant = std::max(-Dot(normal, Normalized(point)), 0.2F);
    DensePoint& result = points[i];
    result.position = (cloud_from_own * (point + normal * (rise / weights))).entries;
    result.normal = (cloud_from_own.rotation * Normalized(normals)).entries;
    result.size = own.PixelSize(depth) / std::sqrt(slant);
    UNROLL for (int c = 0; c < 3; ++c) result.colour[c] =
        static_cast<std::uint8_t>(std::rint(colours[c] / weights));
    result.views = views;
    is_kept[i] = 1;
    if (x % 8 != 0 || y % 8 != 0) return;
    const float deviation =
        std::sqrt(std::max(0.0F, squared_rise / weights - Square(rise / weights)));
    AtomicAdd(noise[0], 1);
    AtomicAdd(noise[1], static_cast<int>(64 * std::min(deviation / result.size, 8.0F)));
  }

 private:
  /// Sizes within a factor of 2 count as equal, so that one view keeps a whole area.
  HOST_DEVICE static int Rank(float size) { return std::ilogb(size); }
  constexpr static Vec3f ToFloats(const Rgb& colour) {
    return Cast<float>(Vec3<std::uint8_t>{colour});
  }
};

/// Also makes the points as large as they are noisy, so that a mesh does not follow the noise.
struct GatherPoints {
  /// A point's size over the deviation of the views' depths, at the least.
  static constexpr float kSizeInDeviations = 2;

  Span<const int> noise;
  Span<const DensePoint> points;
  Span<const int> offsets;
  Span<DensePoint> kept;

  constexpr int size() const { return static_cast<int>(points.size()); }
  HOST_DEVICE void operator()(int i) const {
    if (offsets[i + 1] == offsets[i]) return;
    DensePoint point = points[i];
    point.size *= std::max(1.0F, kSizeInDeviations * noise[1] / (64.0F * std::max(noise[0], 1)));
    kept[offsets[i]] = point;
  }
};

}  // namespace rayweld::dense
