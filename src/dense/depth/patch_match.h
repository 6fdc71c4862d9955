// PatchMatch stereo on a red-black checkerboard (Galliani, Lasinger and Schindler, 2015), with the
// adaptive sampling and the geometric term of Xu and Tao's ACMM (2019).
#pragma once

#include "dense/depth/patch.h"
#include "math/random.h"
#include "runtime/step.h"

namespace rayweld::dense {

/// Improves the planes of one colour's pixels, which read only those of the other.
struct ImprovePlanes {
  Stereo stereo;
  Grid<Plane> planes;
  int colour = 0;
  bool is_coarsest = false;  ///< Also tries random planes.
  bool is_thorough = false;  ///< Tries planes from further away, in all sources.
  float step_px = 0;         ///< Of disparity, for the refinement.
  std::uint64_t seed = 0;

  constexpr int row_size() const { return (planes.width + 1) / 2; }
  constexpr int size() const { return row_size() * planes.height; }
};

void Run(Cpu& cpu, const ImprovePlanes& step);
void Run(Cuda& cuda, const ImprovePlanes& step);

/// One pixel's turn.
template <class Sampler>
class PlaneSearch {
 public:
  HOST_DEVICE static void Improve(const ImprovePlanes& step, int item) {
    const int y = item / step.row_size();
    const int x = 2 * (item % step.row_size()) + (y + step.colour) % 2;
    if (x < step.planes.width) step.planes(x, y) = PlaneSearch(step, x, y).Search();
  }

 private:
  /// In their order. All go through one call, so that the kernel has one copy of the sampler.
  // NOLINTNEXTLINE(readability-enum-initial-value): two kinds have four trials each.
  enum Trial : std::uint8_t {
    kCurrent,
    kNear,
    kFar = kNear + 4,
    kGuess = kFar + 4,
    kBlend,
    kTilt,
    kCloser,
    kFarther,
    kVertex,
    kTrials,
  };
  static constexpr float kNever = 1e9F;

  HOST_DEVICE PlaneSearch(const ImprovePlanes& step, int x, int y)
      : step_(step),
        stereo_(step.stereo),
        x_(x),
        y_(y),
        patch_(stereo_.image, x, y),
        best_(step.planes(x, y)),
        active_((1U << stereo_.source_count) - 1) {}

  /// In pixels of disparity, near this pixel.
  HOST_DEVICE float Distance(const Plane& a, const Plane& b) const {
    return stereo_.px_per_q *
           (std::abs(a.q - b.q) + kSlopeLeverPx * (std::abs(a.dx - b.dx) + std::abs(a.dy - b.dy)));
  }

  HOST_DEVICE Plane Search() {
    Random random(step_.seed + y_ * step_.planes.width + x_);
    const auto spread = [&random] {
      return static_cast<float>(random.Below(1 << 16)) * 0x1p-15F - 1;
    };
    const float step_q = step_.step_px / stereo_.px_per_q;
    Plane middle{};
    float middle_cost = 0;
    float closer_cost = 0;
    float farther_cost = 0;
    for (int trial = kCurrent; trial < kTrials; ++trial) {
      Plane plane = best_;
      if (trial >= kNear && trial < kGuess) {
        if (trial >= kFar && !step_.is_thorough) continue;
        plane = Borrow((trial - kNear) % 4, trial >= kFar);
        if (Distance(plane, best_) < kLastStepPx) continue;
      } else if (trial == kGuess) {
        if (!step_.is_coarsest) continue;
        plane = {stereo_.least_q + (spread() + 1) / 2 * (stereo_.most_q - stereo_.least_q), 0, 0,
                 0};
      } else if (trial == kBlend) {
        plane = Blend();
      } else if (trial == kTilt) {
        const float slope = std::min(step_q / 4, plane.q / stereo_.focal_px);
        plane.dx += slope * spread();
        plane.dy += slope * spread();
      } else if (trial == kCloser) {
        middle = best_;
        middle_cost = best_cost_;
        plane.q += step_q;
      } else if (trial == kFarther) {
        plane = middle;
        plane.q -= step_q;
      } else if (trial == kVertex) {
        const float curvature = closer_cost + farther_cost - 2 * middle_cost;
        if (!(curvature > 0)) continue;
        plane = middle;
        plane.q += step_q * std::clamp((farther_cost - closer_cost) / (2 * curvature), -2.0F, 2.0F);
      }
      const float cost = Try(plane, trial);
      if (trial == kCloser) closer_cost = cost;
      if (trial == kFarther) farther_cost = cost;
    }
    return best_;
  }

  /// The best supported plane along a direction, among pixels of the other colour.
  HOST_DEVICE Plane Borrow(int direction, bool is_far) const {
    Plane found = best_;
    found.support = -1;
    UNROLL for (int i = 0; i < 4; ++i) {
      const int distance = is_far ? 11 + 6 * i : 1 + i * (i + 1);
      const int dx = distance * StepX(direction);
      const int dy = distance * StepY(direction);
      if (!step_.planes.Has(x_ + dx, y_ + dy)) break;
      const Plane other = step_.planes(x_ + dx, y_ + dy);
      if (other.support > found.support) found = other.Moved(-dx, -dy);
    }
    return found;
  }

  /// The mean of the adjacent planes on this surface, with the slopes that depths further off show.
  HOST_DEVICE Plane Blend() const {
    constexpr int kReach = 5;
    const float limit = kSameSurfacePx / stereo_.px_per_q;
    Vec<float, 4> sum{best_.q, best_.dx, best_.dy, 1};
    Vec2f rise{};
    Vec2f run{1, 1};
    UNROLL for (int i = 0; i < 4; ++i) {
      if (!step_.planes.Has(x_ + StepX(i), y_ + StepY(i))) continue;
      const Plane other = step_.planes(x_ + StepX(i), y_ + StepY(i)).Moved(-StepX(i), -StepY(i));
      if (std::abs(other.q - best_.q) < limit) sum += Vec<float, 4>{other.q, other.dx, other.dy, 1};
      const int dx = kReach * StepX(i);
      const int dy = kReach * StepY(i);
      if (!step_.planes.Has(x_ + dx, y_ + dy)) continue;
      const float above = step_.planes(x_ + dx, y_ + dy).q - best_.At(dx, dy);
      if (std::abs(above) > limit) continue;
      rise[i % 2] += (StepX(i) + StepY(i)) * above;
      run[i % 2] += kReach;
    }
    return {sum[0] / sum[3], (sum[1] / sum[3] + best_.dx + rise[0] / run[0]) / 2,
            (sum[2] / sum[3] + best_.dy + rise[1] / run[1]) / 2, 0};
  }

  /// Takes the plane if it is the best so far. Its cost is cut short once it cannot be, unless the
  /// parabola needs it.
  HOST_DEVICE float Try(Plane plane, int trial) {
    if (!(plane.q > 0) || (Square(plane.dx) + Square(plane.dy)) * Square(stereo_.focal_px) >
                              Square(kMostSlant * plane.q)) {
      return kNever;
    }
    // A steep plane could otherwise bridge the step at an edge.
    const float slant = kSlantWeight * (std::abs(plane.dx) + std::abs(plane.dy)) * stereo_.px_per_q;

    const float bound = trial == kCloser || trial == kFarther ? kNever : best_cost_;
    float sum = 0;
    float good_sum = 0;
    unsigned good = 0;
    int good_count = 0;
    Vec2f top{};
    for (int i = 0; i < stereo_.source_count; ++i) {
      if ((active_ >> i & 1U) == 0) continue;
      if (slant + sum * source_weight_ >= bound) return kNever;
      const auto [ncc, cost] = Compare(plane, stereo_.sources[i]);
      sum += cost;
      top = {std::max(top[0], ncc), std::max(top[1], std::min(top[0], ncc))};
      if (trial == kCurrent && ncc > kGoodNcc && good_count < kEnoughSources) {
        good |= 1U << i;
        good_sum += cost;
        if (++good_count == kEnoughSources && !step_.is_thorough) break;
      }
    }
    // A pixel that several views agree on is only refined, and by those.
    if (good_count >= 2 && !step_.is_thorough) {
      active_ = good;
      source_weight_ = 1.0F / good_count;
      sum = good_sum;
    }
    const float cost = slant + sum * source_weight_;
    if (cost < best_cost_) {
      best_ = plane;
      best_.support = stereo_.source_count > 1 ? 0.6F * top[0] + 0.4F * top[1] : top[0];
      best_cost_ = cost;
    }
    return cost;
  }

  struct Comparison {
    float ncc;
    float cost;
  };

  /// A source that does not see the point costs the same for every plane, which is how each pixel
  /// chooses its views.
  HOST_DEVICE Comparison Compare(const Plane& plane, const Source& source) const {
    const Link& link = source.link;
    const Vec3f at = link.To(x_, y_, plane.q);
    const float inverse = 1 / at[2];
    const float u = at[0] * inverse;
    const float v = at[1] * inverse;
    float ncc = 0;
    float disagreement = 1;
    if (at[2] > 0 && source.image.At(u, v) != nullptr) {
      const Warp warp{at, Column(link.turn, 0) + link.shift * plane.dx,
                      Column(link.turn, 1) + link.shift * plane.dy};
      ncc = Correlation(Sampler::Sample(patch_, warp, source.image));
      if (source.planes.data != nullptr) {
        const float apart = std::abs(source.InverseDepthAt(u, v) * at[2] - plane.q);
        disagreement = std::min(1.0F, apart * stereo_.px_per_q * (1 / kGeometricPx));
      }
    }
    const float miss = 1 - std::max(ncc, kHiddenNcc * patch_.texture);
    return {ncc, miss * (1 + kCostKnee) / (std::abs(miss) + kCostKnee) +
                     kGeometricWeight * (1 - patch_.texture) * disagreement};
  }

  const ImprovePlanes& step_;
  const Stereo& stereo_;
  int x_;
  int y_;
  Patch patch_;
  Plane best_;
  float best_cost_ = kNever;
  unsigned active_;  ///< A bit for each source.
  float source_weight_ = 1.0F / stereo_.source_count;
};

}  // namespace rayweld::dense
