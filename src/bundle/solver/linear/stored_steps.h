// The passes of a step for the CPU, which fetches Jacobians sooner than it recomputes them. The
// first stores each observation's C_a and Q_a, by point, and the others read them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "bundle/solver/linear/iterative_steps.h"
#include "bundle/solver/move_steps.h"

namespace rayweld {

/// EliminatePoints for a run of points, whose records are then still in the cache.
template <class Residual>
struct EliminateAndStore {
  static constexpr int kPoints = 32;
  static constexpr int kGrain = 16;
  EliminatePoints<Residual> eliminate;
  Span<ReducedJacobians<Residual>> stored;

  int size() const { return DivideUp(eliminate.linear.objective.visibility.points(), kPoints); }

  [[gnu::flatten]] void operator()(int run) const {
    const Linearization<Residual>& linear = eliminate.linear;
    const VisibilityView& visibility = linear.objective.visibility;
    const int first = run * kPoints;
    const int last = std::min(first + kPoints, visibility.points());
    const int begin = visibility.by_point.offsets[first];
    const int end = visibility.by_point.offsets[last];
    // Short, flat loops let the CPU overlap one observation's chain of operations with the next's.
    for (int a = begin; a < end; ++a) {
      const auto jacobians = linear.Differentiate(a);
      const auto weight = linear.misfits[a].weight;
      auto& [c, q] = stored[a];
      // Entry by entry, as GCC would copy a whole matrix by way of memory, and the loads would
      // stall.
#pragma GCC unroll 32
      for (int i = 0; i < c.kSize; ++i) c[i] = weight * jacobians.by_view[i];
#pragma GCC unroll 32
      for (int i = 0; i < q.kSize; ++i) q[i] = weight * jacobians.by_point[i];
    }
    std::array<Vec<double, 9>, kPoints> sums{};
    for (int a = begin; a < end; ++a) {
      sums[visibility.point_of[a] - first] += eliminate.TermOf(linear.misfits[a], stored[a].q);
    }
    for (int point = first; point < last; ++point) eliminate.Finish(point, sums[point - first]);
    for (int a = begin; a < end; ++a) {
      stored[a].q =
          Reduced<Residual>(stored[a].c, stored[a].q, linear.factors[visibility.point_of[a]]).q;
    }
  }
};

/// P_a, from a camera's C_a. To shift the camera is to shift the point back.
template <class Residual>
  requires Residual::kIsProjective
constexpr auto ByPoint(const ReducedJacobians<Residual>& a) {
  decltype(a.q) by_point{};
  for (int row = 0; row < Residual::kSize; ++row) {
    for (int k = 0; k < 3; ++k) by_point(row, k) = -a.c(row, 3 + k);
  }
  return by_point;
}

/// Some observations of one view, for a residual that HasSimdLoops.
struct StoredChunk {
  int view_size;
  const float* records;                  ///< ReducedJacobians, by observation.
  std::span<const std::uint64_t> terms;  ///< Each observation, paired with itself.
  const Vec2f* errors;                   ///< r_a - P_a pull, for each term.
  Vec2f* shares;                         ///< As SumViews sets them.
};
void SumSharesWithSimd(const StoredChunk& chunk);

/// SumViews with SumDiagonalBlocks.
template <HasSimdLoops Residual>
struct SumStoredViews {
  static constexpr int kGrain = 2;
  static constexpr int kViewSize = Residual::kViewSize;
  Linearization<Residual> linear;
  Span<const ReducedJacobians<Residual>> stored;
  Span<Vec2f> shares;
  Span<float> triangles;

  int size() const { return linear.objective.visibility.chunk_count(); }

  [[gnu::flatten]] void operator()(int index) const {
    const VisibilityView& visibility = linear.objective.visibility;
    const ChunkRange chunk = RangeOf(visibility.chunks, index);
    std::array<std::uint64_t, kMaxChunkLength> terms;
    std::array<Vec2f, kMaxChunkLength> errors;
    for (int place = chunk.begin; place < chunk.end; ++place) {
      const std::uint64_t later =
          visibility.by_view[std::min(place + kPrefetchDistance, visibility.observations() - 1)];
      Prefetch(stored[LowIndex(later)]);
      Prefetch(linear.misfits[LowIndex(later)].value);
      Prefetch(linear.points[HighIndex(later)]);
      const int a = LowIndex(visibility.by_view[place]);
      const Vec3f pull = linear.points[HighIndex(visibility.by_view[place])].pull.value;
      terms[place - chunk.begin] = PackIndices(a, a);
      errors[place - chunk.begin] = linear.misfits[a].value - ByPoint(stored[a]) * pull;
    }
    const StoredChunk own{.view_size = kViewSize,
                          .records = &stored[0].c[0],
                          .terms = std::span(terms).first(chunk.end - chunk.begin),
                          .errors = errors.data(),
                          .shares = &shares[std::int64_t{index} * kViewSize]};
    SumSharesWithSimd(own);
    // The term of an observation with itself is half of its block.
    constexpr int kBand = BandSize(kViewSize);
    float* entry = &triangles[std::int64_t{index} * TriangleEntries(kViewSize)];
    for (int first = 0; first < kViewSize; first += kBand) {
      Mat<float, kBand, kBand> half;
      SumTermsWithSimd(own.records, own.terms, kViewSize, first, first, &half[0]);
      for (int row = 0; row < kBand; ++row) {
        for (int column = 0; column <= row; ++column) {
          *entry++ = half(row, column) + half(column, row);
        }
      }
    }
  }
};

template <HasSimdLoops Residual>
struct MoveStoredPoints : MovePoints<Residual> {
  Span<const ReducedJacobians<Residual>> stored;

  auto Term(int a) const {
    const Linearization<Residual>& model = this->linear;
    Prefetch(stored[std::min<std::int64_t>(a + kPrefetchDistance, stored.size() - 1)]);
    const Vec2f value = model.misfits[a].value;
    const Vec2f u = stored[a].c * model.StepOf(a);
    return this->TermOf(model.ViewOf(a), model.PointOf(a), model.StepOf(a),
                        Transpose(ByPoint(stored[a])) * (value + u), -Dot(value + u / 2.0F, u));
  }
};

}  // namespace rayweld
