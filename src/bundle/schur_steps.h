// One damped Gauss-Newton step by the explicit Schur complement.
//
// Observation a of a point has residual r_a and Jacobians C_a by its view and P_a by the point.
// With V = Σ P_aᵀ P_a, its diagonal scaled by 1 + λ, V = L Lᵀ, Q_a = P_a L⁻ᵀ and y = Σ Q_aᵀ r_a,
// eliminating the point leaves, for the views' step x,
//
//   (Σ_ab C_aᵀ (δ_ab I - Q_a Q_bᵀ) C_b + λ D) x = -Σ_a C_aᵀ (r_a - Q_a y),
//
// where D is the diagonal of Σ C_aᵀ C_a. The point's step is then -L⁻ᵀ (y + Σ Q_aᵀ C_a x).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "bundle/objective.h"
#include "bundle/view_pairs.h"
#include "math/factor.h"
#include "runtime/atomic.h"
#include "sparse/tile_matrix.h"

namespace rayweld {

template <class Residual>
struct LinearizeObservations {
  Objective<Residual> objective;
  StateView<Residual> state;
  Span<Linearization<Residual>> linearized;

  int size() const { return static_cast<int>(linearized.size()); }
  HOST_DEVICE void operator()(int i) const { linearized[i] = Linearize(objective, state, i); }
};

/// Q_a and r_a - Q_a y.
template <class Residual>
struct alignas(16) ReducedObservation {
  Mat<typename Residual::Real, Residual::kSize, 3> q;
  Vec<typename Residual::Real, Residual::kSize> value;
};

/// In double precision, because V is nearly singular for a distant point.
template <class Residual>
struct EliminatePoints {
  using Real = typename Residual::Real;
  Objective<Residual> objective;
  Span<const Linearization<Residual>> linearized;
  double damping;
  Span<Mat3d> inverse_factors;  ///< L⁻¹; zero for a fixed point.
  Span<ReducedObservation<Residual>> reduced;

  int size() const { return static_cast<int>(inverse_factors.size()); }

  HOST_DEVICE void operator()(int point) const {
    const int begin = objective.visibility.point_offsets[point];
    const int end = objective.visibility.point_offsets[point + 1];
    Mat3d v{};
    Vec3d gradient{};
    for (int i = begin; i < end; ++i) {
      const auto p = Cast<double>(linearized[i].by_point);
      v += Transpose(p) * p;
      gradient += Transpose(p) * Cast<double>(linearized[i].value);
    }
    // The floor damps a direction that no observation constrains.
    const double floor = 1e-6 * Trace(v);
    UNROLL for (int i = 0; i < 3; ++i) v(i, i) += damping * std::max(v(i, i), floor);

    Mat3d inverse{};
    const bool fixed = !objective.is_fixed_point.empty() && objective.is_fixed_point[point] != 0;
    if (!fixed && FactorCholesky(v)) inverse = InverseLower(v);
    const Vec3d y = inverse * gradient;
    inverse_factors[point] = inverse;
    for (int i = begin; i < end; ++i) {
      const auto q = Cast<double>(linearized[i].by_point) * Transpose(inverse);
      reduced[i] = {.q = Cast<Real>(q), .value = linearized[i].value - Cast<Real>(q * y)};
    }
  }
};

struct SlotSums {
  double gradient;  ///< Σ C_aᵀ (r_a - Q_a y)
  double diagonal;
};

template <class Residual>
struct SumViews {
  static constexpr int kTeamSize = 512;
  static constexpr int kViewSize = Residual::kViewSize;
  VisibilityView visibility;
  Span<const Linearization<Residual>> linearized;
  Span<const ReducedObservation<Residual>> reduced;
  Span<SlotSums> slot_sums;

  int size() const { return visibility.views(); }

  template <class Team>
  HOST_DEVICE void operator()(int view, const Team& team) const {
    Mat<double, 2, kViewSize> sums{};
    for (int i = visibility.view_offsets[view] + team.rank(); i < visibility.view_offsets[view + 1];
         i += Team::kSize) {
      const auto observation = static_cast<int>(visibility.by_view[i]);
      const auto c = linearized[observation].by_view;
      const auto value = reduced[observation].value;
      UNROLL for (int k = 0; k < kViewSize; ++k) {
        sums(0, k) += Dot(Column(c, k), value);
        sums(1, k) += SquaredNorm(Column(c, k));
      }
    }
    sums = team.Sum(sums);
    if (team.rank() != 0) return;
    UNROLL for (int k = 0; k < kViewSize; ++k) {
      slot_sums[view * kViewSize + k] = {.gradient = sums(0, k), .diagonal = sums(1, k)};
    }
  }
};

/// The system is solved for unknowns divided by `scale`, which makes D the identity.
struct ScaledUnknown {
  double scale;
  double right_side;
  double prior_weight;
};

struct GatherUnknowns {
  Span<const int> slot_offsets;
  Span<const int> slots;
  Span<const SlotSums> slot_sums;
  Span<const UnknownPrior> priors;
  Span<ScaledUnknown> scaled;

  int size() const { return static_cast<int>(scaled.size()); }

  HOST_DEVICE void operator()(int unknown) const {
    const UnknownPrior prior = priors[unknown];
    double gradient = prior.weight * prior.offset;
    double diagonal = prior.weight;
    for (int i = slot_offsets[unknown]; i < slot_offsets[unknown + 1]; ++i) {
      gradient += slot_sums[slots[i]].gradient;
      diagonal += slot_sums[slots[i]].diagonal;
    }
    const double scale = diagonal > 0 ? 1 / std::sqrt(diagonal) : 0;
    scaled[unknown] = {.scale = scale,
                       .right_side = -gradient * scale,
                       .prior_weight = prior.weight * scale * scale};
  }
};

/// No entry of the scaled matrix exceeds 1, so it is summed in fixed point. Integer sums give the
/// same bits in any order, which lets every chunk add straight to the unknowns that its slots
/// share.
using FixedPoint = unsigned long long;  // In two's complement; the type of CUDA's atomicAdd.
inline constexpr double kFixedPointOne = 0x1p56;

template <class Residual>
struct SumTerms {
  using Real = typename Residual::Real;
  static constexpr int kTeamSize = 32;
  static constexpr int kGrain = 8;
  static constexpr int kViewSize = Residual::kViewSize;
  Span<const TermChunk> chunks;
  Span<const std::uint64_t> terms;
  Span<const Linearization<Residual>> linearized;
  Span<const ReducedObservation<Residual>> reduced;
  Span<const int> unknown_of_slot;
  Span<const ScaledUnknown> scaled;
  TilePattern pattern;
  Span<FixedPoint> sums;

  int size() const { return static_cast<int>(chunks.size()) - 1; }

  template <class Team>
  HOST_DEVICE void operator()(int index, const Team& team) const {
    const TermChunk chunk = chunks[index];
    Mat<Real, kViewSize, kViewSize> block{};
    for (int i = chunk.begin + team.rank(); i < chunks[index + 1].begin; i += Team::kSize) {
      const int a = FirstOfTerm(terms[i]);
      const int b = SecondOfTerm(terms[i]);
      auto middle = -(reduced[a].q * Transpose(reduced[b].q));
      // Each term stands for its transpose too, so one that is its own transpose counts half.
      if (a == b) middle = (middle + Identity<Real, Residual::kSize>()) / Real{2};
      block += Transpose(linearized[a].by_view) * (middle * linearized[b].by_view);
    }
    team.SumEach(block, [&](int entry, Real sum) {
      const int i = unknown_of_slot[chunk.first_view * kViewSize + entry / kViewSize];
      const int j = unknown_of_slot[chunk.second_view * kViewSize + entry % kViewSize];
      if (i == kFixedSlot || j == kFixedSlot) return;
      const double value = (i == j ? 2 : 1) * scaled[i].scale * scaled[j].scale * sum;
      // An overflowed Jacobian also spoils the right-hand side, which rejects the step.
      if (!(std::abs(value) < 64)) return;
      AtomicAdd(sums[pattern.Index(std::max(i, j), std::min(i, j))],
                static_cast<FixedPoint>(static_cast<std::int64_t>(value * kFixedPointOne)));
    });
  }
};

/// Moves the sums into the solver's tiles, adds damping, priors and the right-hand side, and clears
/// the sums for the next step.
struct FinishSystem {
  static constexpr int kGrain = 4096;
  TilePattern pattern;
  Span<const ScaledUnknown> scaled;
  double damping;
  Span<FixedPoint> sums;
  Span<double> values;

  int size() const { return static_cast<int>(values.size()); }

  HOST_DEVICE void operator()(int index) const {
    const auto [row, column] = pattern.Entry(index);
    double value = static_cast<double>(static_cast<std::int64_t>(sums[index])) / kFixedPointOne;
    if (column < pattern.unknowns) {
      if (row == column) value += damping + scaled[column].prior_weight;
      if (row == pattern.unknowns) value = scaled[column].right_side;
    }
    values[index] = value;
    sums[index] = 0;
  }
};

/// Applies the solution to the views and the priors. One team does all.
template <class Residual>
struct MoveViews {
  static constexpr int kTeamSize = 256;
  static constexpr int kViewSize = Residual::kViewSize;
  using ViewStep = Vec<double, kViewSize>;
  Span<const int> unknown_of_slot;
  Span<const ScaledUnknown> scaled;
  Span<const double> solution;
  StateView<Residual> from;
  StateView<Residual> to;
  Span<ViewStep> view_steps;
  Span<double> gain;  ///< One number: how far the priors' cost falls.

  static int size() { return 1; }

  template <class Team>
  HOST_DEVICE void operator()(int /*item*/, const Team& team) const {
    for (int view = team.rank(); view < from.views.size(); view += Team::kSize) {
      ViewStep step{};
      UNROLL for (int k = 0; k < kViewSize; ++k) {
        const int unknown = unknown_of_slot[view * kViewSize + k];
        if (unknown != kFixedSlot) step[k] = scaled[unknown].scale * solution[unknown];
      }
      view_steps[view] = step;
      to.views[view] = Residual::Moved(from.views[view], step);
    }
    double fall = 0;
    for (int i = team.rank(); i < from.priors.size(); i += Team::kSize) {
      const UnknownPrior prior = from.priors[i];
      const double offset = prior.offset + scaled[i].scale * solution[i];
      to.priors[i] = {.weight = prior.weight, .offset = offset};
      fall += prior.weight * (Square(prior.offset) - Square(offset)) / 2;
    }
    fall = team.Sum(fall);
    if (team.rank() == 0) gain[0] = fall;
  }
};

/// Also sums how far the linear model says that the cost falls. With u_a = C_a x and the
/// point's step s, that is -Σ (r_a + e_a / 2) . e_a for e_a = u_a + P_a s.
template <class Residual>
struct MovePoints {
  static constexpr int kTeamSize = 128;
  VisibilityView visibility;
  Span<const Linearization<Residual>> linearized;
  Span<const Mat3d> inverse_factors;
  Span<const Vec<double, Residual::kViewSize>> view_steps;
  Span<const Vec3d> from;
  Span<Vec3d> to;
  Span<double> gains;

  static constexpr SumParts Parts(const VisibilityView& visibility) {
    return {.items = visibility.points(), .least_part = kTeamSize};
  }
  int size() const { return static_cast<int>(gains.size()); }

  template <class Team>
  HOST_DEVICE void operator()(int part, const Team& team) const {
    const SumParts parts = Parts(visibility);
    double gain = 0;
    for (int point = parts.begin(part) + team.rank(); point < parts.end(part);
         point += Team::kSize) {
      Vec3d gradient{};  // Σ P_aᵀ (r_a + u_a)
      Mat3d v{};
      for (int i = visibility.point_offsets[point]; i < visibility.point_offsets[point + 1]; ++i) {
        const Linearization<Residual> a = linearized[i];
        const auto u = Cast<double>(a.by_view) * view_steps[visibility.view_of[i]];
        const auto value = Cast<double>(a.value);
        const auto p = Cast<double>(a.by_point);
        gain -= Dot(value + u / 2.0, u);
        gradient += Transpose(p) * (value + u);
        v += Transpose(p) * p;
      }
      const Mat3d inverse = inverse_factors[point];
      const Vec3d step = -(Transpose(inverse) * (inverse * gradient));
      gain -= Dot(gradient + v * step / 2.0, step);
      to[point] = from[point] + step;
    }
    gain = team.Sum(gain);
    if (team.rank() == 0) gains[part] = gain;
  }
};

}  // namespace rayweld
