// The views' system of bundle/solver/linearization.h as a matrix of tiles.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "bundle/solver/linear/reduce_steps.h"
#include "bundle/solver/structure/view_pairs.h"
#include "runtime/atomic.h"
#include "sparse/tile_matrix.h"

namespace rayweld {

/// For SumViews. Each observation is in many terms, so here its Jacobians are worth storing.
template <class Residual>
struct StoreJacobians {
  struct Sum {};
  Span<ReducedJacobians<Residual>> by_place;

  HOST_DEVICE void Add(int place, const ReducedJacobians<Residual>& jacobians, Sum& /*sum*/) const {
    by_place[place] = jacobians;
  }
  template <class Team>
  HOST_DEVICE static void Finish(int /*chunk*/, const Sum& /*sum*/, const Team& /*team*/) {}
};

/// No entry of the scaled matrix exceeds 1, so it is summed in fixed point. Integer sums give the
/// same bits in any order, which lets every chunk add straight to the unknowns that its slots
/// share.
using FixedPoint = unsigned long long;  // In two's complement; the type of CUDA's atomicAdd.
inline constexpr double kFixedPointOne = 0x1p56;

/// Where the terms go.
struct SchurSums {
  Span<const int> unknown_of_slot;
  Span<const int> positions;  ///< Of each unknown in the matrix.
  Span<const double> scales;
  TilePattern pattern;
  Span<FixedPoint> sums;

  HOST_DEVICE void Add(int first_slot, int second_slot, double sum) const {
    const int i = unknown_of_slot[first_slot];
    const int j = unknown_of_slot[second_slot];
    if (i == kFixedSlot || j == kFixedSlot) return;
    const double value = (i == j ? 2 : 1) * scales[i] * scales[j] * sum;
    // An overflowed Jacobian also spoils the right-hand side, which rejects the step.
    if (!(std::abs(value) < 64)) return;
    const int row = positions[i];
    const int column = positions[j];
    AtomicAdd(sums[pattern.Index(std::max(row, column), std::min(row, column))],
              static_cast<FixedPoint>(static_cast<std::int64_t>(value * kFixedPointOne)));
  }
};

/// δ_ab I - Q_a Q_bᵀ. Each term stands for its transpose too, so one that is its own counts half.
template <class Real, int kSize>
constexpr Mat<Real, kSize, kSize> TermMiddle(std::uint64_t term, const Mat<Real, kSize, 3>& a,
                                             const Mat<Real, kSize, 3>& b) {
  const auto middle = -(a * Transpose(b));
  return HighIndex(term) == LowIndex(term) ? (middle + Identity<Real, kSize>()) / Real{2} : middle;
}

template <class Residual>
struct SumTerms {
  using Real = Residual::Real;
  static constexpr int kTeamSize = 32;
  static constexpr int kGrain = 8;
  static constexpr int kViewSize = Residual::kViewSize;
  static constexpr int kBand = BandSize(kViewSize);
  Span<const TermChunk> chunks;
  Span<const std::uint64_t> terms;
  Span<const ReducedJacobians<Residual>> jacobians;
  SchurSums schur;

  int size() const { return static_cast<int>(chunks.size()) - 1; }
  double item_ns() const {
    constexpr double kTermNs = 0.3;  // Three times what solver_choice.cc has for single precision.
    constexpr double kPairsOfBands = kBand == kViewSize ? 1 : 9;  // Seldom are over three in use.
    return kTermNs * kPairsOfBands * static_cast<double>(terms.size()) / size();
  }

  template <class Team>
  [[gnu::flatten]] HOST_DEVICE void operator()(int index, const Team& team) const {
    const TermChunk chunk = chunks[index];
    const int end = chunks[index + 1].begin;
    for (int row = 0; row < kViewSize; row += kBand) {
      if (!HasUnknown(chunk.first_view, row)) continue;
      for (int column = 0; column < kViewSize; column += kBand) {
        if (!HasUnknown(chunk.second_view, column)) continue;
        team.SumEach(SumBands(chunk.begin, end, row, column, team), [&](int entry, Real sum) {
          schur.Add(chunk.first_view * kViewSize + row + entry / kBand,
                    chunk.second_view * kViewSize + column + entry % kBand, sum);
        });
      }
    }
  }

 private:
  HOST_DEVICE bool HasUnknown(int view, int first_slot) const {
    if constexpr (kBand == kViewSize) return true;
    bool has = false;
    UNROLL for (int i = 0; i < kBand; ++i) {
      has |= schur.unknown_of_slot[view * kViewSize + first_slot + i] != kFixedSlot;
    }
    return has;
  }

  template <class Team>
  HOST_DEVICE Mat<Real, kBand, kBand> SumBands(int begin, int end, int row, int column,
                                               const Team& team) const {
    Mat<Real, kBand, kBand> block{};
    if constexpr (Team::kSize == 1 && HasSimdLoops<Residual>) {
      SumTermsWithSimd(&jacobians[0].c[0], {terms.data() + begin, terms.data() + end}, kViewSize,
                       row, column, &block[0]);
    } else {
      // A narrow record is fetched whole, in wide loads. Of a wide one, only a band is needed.
      using Record = std::conditional_t<kBand == kViewSize, const ReducedJacobians<Residual>,
                                        const ReducedJacobians<Residual>&>;
      for (int i = begin + team.rank(); i < end; i += Team::kSize) {
        const std::uint64_t term = terms[i];
        Record a = jacobians[HighIndex(term)];
        Record b = jacobians[LowIndex(term)];
        block += Transpose(BandOf<kBand>(a.c, row)) *
                 (TermMiddle(term, a.q, b.q) * BandOf<kBand>(b.c, column));
      }
    }
    return block;
  }
};

/// Moves the sums into the solver's tiles, adds the shifts and the right-hand side, and clears the
/// sums for the next step.
struct FinishSystem {
  static constexpr int kGrain = 4096;
  TilePattern pattern;
  Span<const int> unknown_at;  ///< The inverse of the positions.
  ScaledSystem system;
  Span<FixedPoint> sums;
  Span<double> values;

  int size() const { return static_cast<int>(values.size()); }

  HOST_DEVICE void operator()(int index) const {
    const auto [row, column] = pattern.Entry(index);
    double value = static_cast<double>(static_cast<std::int64_t>(sums[index])) / kFixedPointOne;
    if (column < pattern.unknowns) {
      if (row == column) value += system.shifts[unknown_at[column]];
      if (row == pattern.unknowns) value = system.right_side[unknown_at[column]];
    }
    values[index] = value;
    sums[index] = 0;
  }
};

}  // namespace rayweld
