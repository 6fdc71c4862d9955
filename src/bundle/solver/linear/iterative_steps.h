// The views' system of bundle/solver/linearization.h as a product, and its diagonal blocks.
#pragma once

#include <limits>

#include "bundle/solver/linear/reduce_steps.h"
#include "sparse/cg_update.h"

namespace rayweld {

/// Where an entry on or below the diagonal is among the lower triangles of a view's bands, each by
/// rows. Both slots must be in one band.
constexpr int TriangleIndex(int band, int row, int column) {
  return row / band * (band * (band + 1) / 2) + row % band * (row % band + 1) / 2 + column % band;
}
constexpr int TriangleEntries(int view_size) { return view_size * (BandSize(view_size) + 1) / 2; }

/// For SumViews: each chunk's share of Σ C_aᵀ (I - Q_a Q_aᵀ) C_a, within each band.
template <class Residual>
struct SumDiagonalBlocks {
  using Real = Residual::Real;
  static constexpr int kViewSize = Residual::kViewSize;
  static constexpr int kBand = BandSize(kViewSize);
  using Sum = Vec<Real, TriangleEntries(kViewSize)>;
  Span<Real> triangles;

  HOST_DEVICE static void Add(int /*place*/, const ReducedJacobians<Residual>& a, Sum& sum) {
    const auto right = (Identity<Real, Residual::kSize>() - a.q * Transpose(a.q)) * a.c;
    UNROLL for (int row = 0; row < kViewSize; ++row) {
      UNROLL for (int column = row / kBand * kBand; column <= row; ++column) {
        UNROLL for (int k = 0; k < Residual::kSize; ++k) {
          sum[TriangleIndex(kBand, row, column)] += a.c(k, row) * right(k, column);
        }
      }
    }
  }

  template <class Team>
  HOST_DEVICE void Finish(int chunk, const Sum& sum, const Team& team) const {
    team.SumEach(sum, [&](int entry, Real total) {
      triangles[std::int64_t{chunk} * Sum::kSize + entry] = total;
    });
  }
};

/// A team adds up one row of the preconditioner. The unknowns of a block have shares in the same
/// chunks. Shared intrinsics lack the terms between views, which only makes their block too large.
template <class Real>
struct GatherBlocks {
  static constexpr int kTeamSize = 32;
  static constexpr int kGrain = 64;
  Span<const int> share_offsets;
  Span<const int> share_of;
  Span<const Real> triangles;
  int view_size;
  ScaledSystem system;
  BlockJacobiView blocks;

  int size() const { return static_cast<int>(blocks.rows.size()); }

  template <class Team>
  HOST_DEVICE void operator()(int row, const Team& team) const {
    // Keeps a block positive definite in spite of rounding.
    constexpr double kMargin = 16 * std::numeric_limits<Real>::epsilon();
    const BlockRow block = blocks.rows[row];
    const int band = BandSize(view_size);
    const int begin = share_offsets[row];
    const int end = share_offsets[row + 1];
    for (int column = block.first; column <= row; ++column) {
      double sum = 0;
      for (int i = begin + team.rank(); i < end; i += Team::kSize) {
        const int row_slot = share_of[i] % view_size;
        const int column_slot = share_of[share_offsets[column]] % view_size;
        if (row_slot / band != column_slot / band) break;
        sum += triangles[std::int64_t{share_of[i] / view_size} * TriangleEntries(view_size) +
                         TriangleIndex(band, row_slot, column_slot)];
      }
      sum = team.Sum(sum) * system.scales[row] * system.scales[column];
      if (row == column) sum += system.shifts[row] + kMargin;
      if (team.rank() != 0) continue;
      blocks.values[block.Index(row, column)] = blocks.values[block.Index(column, row)] = sum;
    }
  }
};

/// For UpdateCg: makes z the views' step x.
template <class Residual>
struct SpreadToViews {
  Span<const int> slot_offsets;
  Span<const int> slots;
  Span<const int> unknown_of_slot;
  Span<const double> scales;
  Span<const double> z;
  Span<Staggered<typename Linearization<Residual>::ViewStep>> view_steps;

  template <class Team>
  HOST_DEVICE void operator()(int begin, int end, const Team& team) const {
    for (int i = slot_offsets[begin] + team.rank(); i < slot_offsets[end]; i += Team::kSize) {
      const int slot = slots[i];
      const int unknown = unknown_of_slot[slot];
      view_steps[slot / Residual::kViewSize].value()[slot % Residual::kViewSize] =
          static_cast<Residual::Real>(scales[unknown] * z[unknown]);
    }
  }
};

/// Sets each point's pull to V⁻¹ Σ P_aᵀ C_a x.
template <class Residual>
struct PullPoints {
  using Real = Residual::Real;
  Linearization<Residual> linear;

  HOST_DEVICE Vec3<Real> Term(int observation) const {
    const auto jacobians = linear.Differentiate(observation);
    return Transpose(jacobians.by_point) *
           (linear.SquaredWeight(observation) * (jacobians.by_view * linear.StepOf(observation)));
  }
  HOST_DEVICE void Finish(int point, const Vec3<Real>& sum) const {
    const PointFactor factor = linear.factors[point];
    linear.points[point].pull = {Cast<Real>(factor.Solve(Cast<double>(sum)))};
  }
};

/// Each chunk's share of Σ C_aᵀ (C_a x - P_a pull).
template <class Residual>
struct PushViews {
  using Real = Residual::Real;
  static constexpr int kTeamSize = 32;
  static constexpr int kGrain = 4;
  Linearization<Residual> linear;
  Span<Real> shares;

  constexpr int size() const { return linear.objective.visibility.chunk_count(); }

  template <class Team>
  [[gnu::flatten]] HOST_DEVICE void operator()(int index, const Team& team) const {
    const VisibilityView& visibility = linear.objective.visibility;
    const ChunkRange chunk = RangeOf(visibility.chunks, index);
    const auto view = linear.views[chunk.view].Load();
    const auto step = linear.view_steps[chunk.view].Load();
    Vec<Real, Residual::kViewSize> sum{};
    // Each round fetches the next one's index, so that only one fetch is waited for.
    std::uint64_t next = visibility.by_view[std::min(chunk.begin + team.rank(), chunk.end - 1)];
    for (int place = chunk.begin + team.rank(); place < chunk.end; place += Team::kSize) {
      const std::uint64_t seen = next;
      const RoughPoint<Real> point = linear.points[HighIndex(seen)];
      next = visibility.by_view[std::min(place + Team::kSize, chunk.end - 1)];
      const auto jacobians = linear.Differentiate(view, point.position.value, LowIndex(seen));
      sum += Transpose(jacobians.by_view) *
             (linear.SquaredWeight(LowIndex(seen)) *
              (jacobians.by_view * step - jacobians.by_point * point.pull.value));
    }
    team.SumEach(sum, [&](int slot, Real total) {
      shares[std::int64_t{index} * Residual::kViewSize + slot] = total;
    });
  }
};

/// w = scale Σ shares + shift z.
template <class Real>
struct GatherProduct {
  Span<const int> share_of;
  Span<const Real> shares;
  ScaledSystem system;
  Span<const double> z;
  Span<double> w;

  HOST_DEVICE double Term(int i) const { return shares[share_of[i]]; }
  HOST_DEVICE double Finish(int unknown, double sum) const {
    w[unknown] = system.scales[unknown] * sum + system.shifts[unknown] * z[unknown];
    return w[unknown] * z[unknown];
  }
};

template <class Residual>
using SchurLoop = Repeat<UpdateCg<SpreadToViews<Residual>>, SumSegments<PullPoints<Residual>>,
                         PushViews<Residual>, SumSegments<GatherProduct<typename Residual::Real>>>;

}  // namespace rayweld
