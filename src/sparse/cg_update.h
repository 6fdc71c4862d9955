// Preconditioned conjugate gradients, arranged so that all vector work of an iteration is one step.
//
// The usual form multiplies the direction p, and needs a sum before and after updating the
// residual. Here the matrix multiplies z = M⁻¹ r instead, giving w (Chronopoulos and Gear, 1989):
//
//   β = r·z / (r·z before)       p = z + β p       s = w + β s = A p
//   α = r·z / p·s                x += α p          r -= α s
//
// p·s expands to z·w + 2 β z·s + β² p·s in the old s and p. That relies on no orthogonality, so
// rounding delays convergence about as little as in the usual form.
#pragma once

#include <algorithm>
#include <cmath>

#include "math/matrix.h"
#include "runtime/repeat.h"
#include "sparse/block_jacobi.h"

namespace rayweld {

struct CgLimits {
  int max_iterations;
  double tolerance = 0;  ///< On the residual's norm over the right-hand side's.
  /// Also stop when iteration i gains under this part of the mean gain of all i, in the quadratic
  /// that is minimised (Nash and Sofer, 1990).
  double gain_tolerance = 0;
  int min_iterations = 0;  ///< For gain_tolerance, which one large first gain would fool.
  bool from_zero = true;   ///< Else x holds the start.
};

/// Every part keeps a copy and computes the same values, so that none waits for another.
struct CgState {
  static constexpr int kRunning = 0;
  static constexpr int kConverged = 1;
  static constexpr int kAtLimit = 2;
  static constexpr int kBrokenDown = 3;

  int outcome;
  int rounds;
  int iterations;
  double r_dot_z;
  double p_dot_s;
  double gain;
  double r_dot_r;
  double b_dot_b;
};

struct CgView {
  using Dots = Vec<double, 4>;   ///< r·z, r·r, z·s and b·b.
  Span<const int> part_offsets;  ///< No block of the preconditioner spans two parts.
  BlockJacobiView preconditioner;
  Span<double> r, z, w, p, s;
  Span<double> z_dot_w;  ///< In parts. The product sets these and w.
  Span<Dots> dots;       ///< Two banks, for odd and even rounds.
  Span<CgState> states;
};

struct KeepZ {
  template <class Team>
  HOST_DEVICE void operator()(int /*begin*/, int /*end*/, const Team& /*team*/) const {}
};

/// `Publish` may copy a range of z to where the product wants it.
template <class Publish = KeepZ>
struct UpdateCg {
  static constexpr int kTeamSize = kRepeatThreads;
  CgView cg;
  Span<const double> b;
  Span<double> x;
  CgLimits limits;
  Publish publish;

  constexpr int size() const { return static_cast<int>(cg.states.size()); }

  template <class Team>
  HOST_DEVICE void operator()(int part, const Team& team) const {
    const int begin = cg.part_offsets[part];
    const int end = cg.part_offsets[part + 1];
    CgState state = cg.states[part];
    if (state.outcome != CgState::kRunning) return;
    const int start_round = limits.from_zero ? 0 : 1;
    CgView::Dots dots{};
    bool has_z = false;
    if (state.rounds < start_round) {
      for (int i = begin + team.rank(); i < end; i += Team::kSize) cg.z[i] = x[i];
    } else if (state.rounds == start_round) {
      for (int i = begin + team.rank(); i < end; i += Team::kSize) {
        if (limits.from_zero) x[i] = 0;
        cg.r[i] = limits.from_zero ? b[i] : b[i] - cg.w[i];
        cg.p[i] = cg.s[i] = 0;
        dots[3] += b[i] * b[i];
      }
    } else {
      dots = Advance(begin, end, state, team);
      has_z = cg.preconditioner.is_diagonal();
    }
    team.Sync();
    if (state.rounds >= start_round && state.outcome == CgState::kRunning) {
      for (int i = begin + team.rank(); i < end && !has_z; i += Team::kSize) {
        const double z = cg.preconditioner.Apply(i, cg.r);
        dots += CgView::Dots{cg.r[i] * z, cg.r[i] * cg.r[i], z * cg.s[i], 0};
        cg.z[i] = z;
      }
      dots = team.Sum(dots);  // Also makes z visible to the team.
    }
    publish(begin, end, team);
    if (team.rank() != 0) return;
    ++state.rounds;
    cg.dots[state.rounds % 2 * size() + part] = dots;
    cg.states[part] = state;
  }

  struct Entry {
    double z, p, w, s, x, r, inverse_diagonal;
  };

  HOST_DEVICE Entry Load(int i) const {
    return {cg.z[i], cg.p[i], cg.w[i], cg.s[i], x[i], cg.r[i], cg.preconditioner.values[i]};
  }

  /// With a diagonal preconditioner it also sets z, and returns this member's share of the dots.
  /// A small system's time is all latency, so every load is issued before the first is needed.
  template <class Team>
  HOST_DEVICE CgView::Dots Advance(int begin, int end, CgState& state, const Team& team) const {
    const int first = begin + team.rank();
    Entry entry = first < end ? Load(first) : Entry{};
    const auto products = static_cast<int>(cg.z_dot_w.size());
    Vec<double, 5> sums{};
    for (int i = team.rank(); i < std::max(size(), products); i += Team::kSize) {
      const CgView::Dots dots =
          i < size() ? cg.dots[state.rounds % 2 * size() + i] : CgView::Dots{};
      const double product = i < products ? cg.z_dot_w[i] : 0;
      sums += Vec<double, 5>{dots[0], dots[1], dots[2], dots[3], product};
    }
    const auto [r_dot_z, r_dot_r, z_dot_s, b_dot_b, z_dot_w] = team.Sum(sums).entries;

    const double beta = state.iterations == 0 ? 0 : r_dot_z / state.r_dot_z;
    state.r_dot_z = r_dot_z;
    state.r_dot_r = r_dot_r;
    state.b_dot_b += b_dot_b;
    state.p_dot_s = z_dot_w + beta * (2 * z_dot_s + beta * state.p_dot_s);
    const double alpha = r_dot_z / state.p_dot_s;
    if (r_dot_r <= Square(limits.tolerance) * state.b_dot_b && std::isfinite(r_dot_r)) {
      state.outcome = CgState::kConverged;
    } else if (state.iterations >= limits.max_iterations) {
      state.outcome = CgState::kAtLimit;
    } else if (!(r_dot_z > 0 && alpha > 0 && std::isfinite(alpha))) {
      state.outcome = CgState::kBrokenDown;
    }
    if (state.outcome != CgState::kRunning) return {};

    CgView::Dots dots{};
    for (int i = first; i < end; i += Team::kSize) {
      if (i != first) entry = Load(i);
      const double p = entry.z + beta * entry.p;
      const double s = entry.w + beta * entry.s;
      const double r = entry.r - alpha * s;
      cg.p[i] = p;
      cg.s[i] = s;
      x[i] = entry.x + alpha * p;
      cg.r[i] = r;
      if (!cg.preconditioner.is_diagonal()) continue;
      const double z = entry.inverse_diagonal * r;
      cg.z[i] = z;
      dots += CgView::Dots{r * z, r * r, z * s, 0};
    }
    const double gain = alpha * r_dot_z / 2;
    state.gain += gain;
    ++state.iterations;
    if (state.iterations >= limits.min_iterations &&
        state.iterations * gain < limits.gain_tolerance * state.gain) {
      state.outcome = CgState::kConverged;
    }
    return dots;
  }
};

}  // namespace rayweld
