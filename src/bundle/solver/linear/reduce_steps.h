// From a state to the views' system of bundle/solver/linearization.h.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

#include "bundle/solver/linearization.h"
#include "math/factor.h"

namespace rayweld {

/// Takes views, then points, to Real. Moving the origin into the scene keeps their digits.
template <class Residual>
struct RoundState {
  static constexpr int kGrain = 4096;
  StateView<Residual> state;
  Vec3d origin;
  Linearization<Residual> linear;

  int size() const { return static_cast<int>(state.views.size() + state.points.size()); }
  HOST_DEVICE void operator()(int i) const {
    if (const std::int64_t point = i - state.views.size(); point >= 0) {
      linear.points[point] = {{Cast<typename Residual::Real>(state.points[point] - origin)}};
    } else {
      linear.views[i].value() = Residual::Round(state.views[i], origin);
    }
  }
};

template <class Residual>
struct EliminatePoints {
  using Real = Residual::Real;
  Linearization<Residual> linear;
  double damping;
  Span<Vec3<Real>> dampings;  ///< What was added to V's diagonal.
  Span<const Vec3d> positions;

  /// The lower triangle of V by rows, then Σ P_aᵀ r_a.
  HOST_DEVICE Vec<double, 9> Term(int observation) const {
    const Misfit<Residual> misfit = linear.misfits[observation];
    return TermOf(misfit, misfit.weight * linear.Differentiate(observation).by_point);
  }
  HOST_DEVICE static Vec<double, 9> TermOf(const Misfit<Residual>& misfit,
                                           const Mat<Real, Residual::kSize, 3>& by_point) {
    const auto p = Cast<double>(by_point);
    const Mat3d v = Transpose(p) * p;
    const Vec3d gradient = Transpose(p) * Cast<double>(misfit.value);
    return {v[0], v[3], v[4], v[6], v[7], v[8], gradient[0], gradient[1], gradient[2]};
  }

  HOST_DEVICE void Finish(int point, const Vec<double, 9>& sum) const {
    Mat3d v{sum[0], 0, 0, sum[1], sum[2], 0, sum[3], sum[4], sum[5]};
    Vec3d gradient{sum[6], sum[7], sum[8]};
    if (const PointBelief* belief = linear.objective.point_priors.Find(point)) {
      gradient += belief->Gradient(positions[point]);
      UNROLL for (int i = 0; i < 3; ++i) v(i, i) += belief->weight[i];
    }
    // The floor damps a direction that no observation constrains. As a share of the trace, it
    // is just above the rounding of Jacobians in single precision.
    const double floor = 1e-6 * Trace(v);
    Vec3d added{};
    UNROLL for (int i = 0; i < 3; ++i) {
      added[i] = damping * std::max(v(i, i), floor);
      v(i, i) += added[i];
    }
    const Span<const std::uint8_t> is_fixed = linear.objective.is_fixed_point;
    PointFactor factor{};
    if ((is_fixed.empty() || is_fixed[point] == 0) && FactorCholesky(v)) {
      const Mat3d l = InverseLower(v);
      factor = {l[0], l[3], l[4], l[6], l[7], l[8]};
    }
    linear.factors[point] = factor;
    linear.points[point].pull = {Cast<Real>(factor.Solve(gradient))};
    dampings[point] = Cast<Real>(added);
  }
};

/// C_a and Q_a.
template <class Residual>
struct alignas(16) ReducedJacobians {
  Mat<typename Residual::Real, Residual::kSize, Residual::kViewSize> c;
  Mat<typename Residual::Real, Residual::kSize, 3> q;
};

/// The CPU has loops of its own over the ReducedJacobians of a camera in single precision.
template <class Residual>
concept HasSimdLoops = std::is_same_v<typename Residual::Real, float> && Residual::kSize == 2;

/// Sets `block` to the sum of up to kMaxChunkLength terms of bundle/solver/linear/direct_steps.h,
/// in the two bands that begin at these slots.
void SumTermsWithSimd(const float* records, std::span<const std::uint64_t> terms, int view_size,
                      int first_row, int first_column, float* block);

/// The columns of a band.
template <int kBand, class Real, int kRows, int kViewSize>
HOST_DEVICE Mat<Real, kRows, kBand> BandOf(const Mat<Real, kRows, kViewSize>& c, int first) {
  if constexpr (kBand == kViewSize) {
    return c;
  } else {
    struct alignas(16) Words {
      Vec<Real, kBand> values;
    };
    Mat<Real, kRows, kBand> band;
    UNROLL for (int row = 0; row < kRows; ++row) {
      Words words;
      std::memcpy(&words, __builtin_assume_aligned(&c(row, first), alignof(Words)), sizeof words);
      UNROLL for (int i = 0; i < kBand; ++i) band(row, i) = words.values[i];
    }
    return band;
  }
}

/// Asks the CPU for all cache lines of a record.
template <class T>
void Prefetch(const T& record) {
  constexpr std::size_t kLine = 64;
  const auto* bytes = reinterpret_cast<const char*>(&record);
  for (std::size_t i = 0; i < sizeof(T); i += kLine) __builtin_prefetch(bytes + i);
  if constexpr (sizeof(T) > alignof(T)) __builtin_prefetch(bytes + sizeof(T) - 1);
}

/// How many records a loop asks for in advance. Their work takes longer than a fetch from memory.
inline constexpr int kPrefetchDistance = 16;

template <class Residual>
constexpr ReducedJacobians<Residual> Reduced(
    const decltype(ReducedJacobians<Residual>::c)& by_view,
    const decltype(ReducedJacobians<Residual>::q)& by_point, const PointFactor& factor) {
  ReducedJacobians<Residual> reduced{.c = by_view};
  UNROLL for (int row = 0; row < Residual::kSize; ++row) {
    const auto q = Cast<typename Residual::Real>(factor.Times(Cast<double>(Row(by_point, row))));
    UNROLL for (int k = 0; k < 3; ++k) reduced.q(row, k) = q[k];
  }
  return reduced;
}

/// Each chunk's share of the gradient and of D. `Use` is shown every observation's Jacobians too:
/// it offers Sum, Add(place, jacobians, sum) and Finish(chunk, sum, team).
template <class Residual, class Use>
struct SumViews {
  using Real = Residual::Real;
  static constexpr int kTeamSize = 32;
  static constexpr int kGrain = 2;
  static constexpr int kViewSize = Residual::kViewSize;
  Linearization<Residual> linear;
  Use use;
  Span<Vec2<Real>> shares;

  int size() const { return linear.objective.visibility.chunk_count(); }

  /// A view's points lie all over memory, and the work on one is too long for a CPU to look past.
  void LookAhead(int place) const {
    const VisibilityView& visibility = linear.objective.visibility;
    const std::uint64_t seen =
        visibility.by_view[std::min(place + kPrefetchDistance, visibility.observations() - 1)];
    Prefetch(linear.points[HighIndex(seen)]);
    Prefetch(linear.factors[HighIndex(seen)]);
    Prefetch(linear.misfits[LowIndex(seen)]);
  }

  template <class Team>
  [[gnu::flatten]] HOST_DEVICE void operator()(int index, const Team& team) const {
    const VisibilityView& visibility = linear.objective.visibility;
    const ChunkRange chunk = RangeOf(visibility.chunks, index);
    const auto view = linear.views[chunk.view].Load();
    Mat<Real, 2, kViewSize> sums{};
    typename Use::Sum used{};
    for (int place = chunk.begin + team.rank(); place < chunk.end; place += Team::kSize) {
      if constexpr (Team::kSize == 1) LookAhead(place);
      const std::uint64_t seen = visibility.by_view[place];
      const RoughPoint<Real> point = linear.points[HighIndex(seen)];
      const PointFactor factor = linear.factors[HighIndex(seen)];
      const Misfit<Residual> misfit = linear.misfits[LowIndex(seen)];
      const auto jacobians = linear.Differentiate(view, point.position.value, LowIndex(seen));
      const auto p = misfit.weight * jacobians.by_point;
      const auto reduced = Reduced<Residual>(misfit.weight * jacobians.by_view, p, factor);
      const auto value = misfit.value - p * point.pull.value;
      UNROLL for (int row = 0; row < Residual::kSize; ++row) {
        UNROLL for (int k = 0; k < kViewSize; ++k) {
          sums(0, k) += reduced.c(row, k) * value[row];
          sums(1, k) += Square(reduced.c(row, k));
        }
      }
      use.Add(place, reduced, used);
    }
    team.SumEach(sums, [&](int entry, Real sum) {
      shares[std::int64_t{index} * kViewSize + entry % kViewSize][entry / kViewSize] = sum;
    });
    use.Finish(index, used, team);
  }
};

template <class Real>
struct ScaleUnknowns {
  Span<const int> share_of;
  Span<const Vec2<Real>> shares;
  Span<const UnknownPrior> priors;
  double damping;
  ScaledSystem system;

  HOST_DEVICE Vec2d Term(int i) const { return Cast<double>(shares[share_of[i]]); }
  HOST_DEVICE void Finish(int unknown, const Vec2d& sum) const {
    const UnknownPrior prior = priors[unknown];
    const double diagonal = sum[1] + prior.weight;
    const double scale = diagonal > 0 ? 1 / std::sqrt(diagonal) : 0;
    system.scales[unknown] = scale;
    system.right_side[unknown] = -(sum[0] + prior.weight * prior.offset) * scale;
    system.shifts[unknown] = damping + prior.caution + prior.weight * scale * scale;
  }
};

}  // namespace rayweld
