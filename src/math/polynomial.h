// Polynomials in one variable, as vectors of coefficients from the constant term up.
#pragma once

#include <array>
#include <cmath>
#include <limits>

#include "math/matrix.h"

namespace rayweld {

template <class T, int kTerms>
constexpr T Evaluate(const Vec<T, kTerms>& polynomial, T x) {
  T value = polynomial[kTerms - 1];
  UNROLL for (int i = kTerms - 2; i >= 0; --i) value = value * x + polynomial[i];
  return value;
}

template <class T, int kLeft, int kRight>
constexpr Vec<T, kLeft + kRight - 1> Convolve(const Vec<T, kLeft>& a, const Vec<T, kRight>& b) {
  Vec<T, kLeft + kRight - 1> product{};
  UNROLL for (int i = 0; i < kLeft; ++i) {
    UNROLL for (int j = 0; j < kRight; ++j) product[i + j] += a[i] * b[j];
  }
  return product;
}

template <class T, int kCapacity>
struct Roots {
  std::array<T, kCapacity> values{};
  int count = 0;
};

/// The root between two points at which the polynomial has opposite signs: Newton's method, with
/// bisection whenever it leaves the bracket.
template <class T, int kTerms>
HOST_DEVICE T BracketedRoot(const Vec<T, kTerms>& polynomial, const Vec<T, kTerms - 1>& slope,
                            T low, T high, bool rising) {
  constexpr int kMaxIterations = 40;
  constexpr T kTolerance = 64 * std::numeric_limits<T>::epsilon();
  T x = (low + high) / 2;
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    const T value = Evaluate(polynomial, x);
    ((value > 0) == rising ? high : low) = x;
    T next = x - value / Evaluate(slope, x);
    if (!(next >= low && next <= high)) next = (low + high) / 2;
    const T step = std::abs(next - x);
    x = next;
    if (step < kTolerance) break;
  }
  return x;
}

/// The simple roots in [-1, 1], in rising order. A polynomial is monotonic between the roots of its
/// derivative, so those bracket its own.
template <class T, int kTerms>
HOST_DEVICE Roots<T, kTerms - 1> UnitIntervalRoots(const Vec<T, kTerms>& polynomial) {
  Roots<T, kTerms - 1> roots;
  if constexpr (kTerms == 2) {
    roots.values[0] = -polynomial[0] / polynomial[1];
    roots.count = std::abs(roots.values[0]) <= 1 ? 1 : 0;
  } else {
    Vec<T, kTerms - 1> slope{};
    UNROLL for (int i = 1; i < kTerms; ++i) slope[i - 1] = static_cast<T>(i) * polynomial[i];
    const Roots<T, kTerms - 2> turns = UnitIntervalRoots(slope);
    T low = -1;
    bool low_positive = Evaluate(polynomial, low) > 0;
    for (int i = 0; i <= turns.count; ++i) {
      const T high = i < turns.count ? turns.values[i] : T{1};
      const bool high_positive = Evaluate(polynomial, high) > 0;
      if (low_positive != high_positive) {
        roots.values[roots.count++] = BracketedRoot(polynomial, slope, low, high, high_positive);
      }
      low = high;
      low_positive = high_positive;
    }
  }
  return roots;
}

/// All simple real roots. Those outside [-1, 1] are the reciprocals of the reversed polynomial's
/// roots inside it, which keeps every evaluation well scaled.
template <class T, int kTerms>
HOST_DEVICE Roots<T, kTerms - 1> RealRoots(Vec<T, kTerms> polynomial) {
  Roots<T, kTerms - 1> roots;
  for (int side = 0; side < 2; ++side) {
    const Roots<T, kTerms - 1> found = UnitIntervalRoots(polynomial);
    for (int i = 0; i < found.count && roots.count < kTerms - 1; ++i) {
      const T x = found.values[i];
      if (side == 0) {
        roots.values[roots.count++] = x;
      } else if (x != 0 && std::abs(x) < 1) {
        roots.values[roots.count++] = 1 / x;
      }
    }
    const Vec<T, kTerms> forward = polynomial;
    UNROLL for (int i = 0; i < kTerms; ++i) polynomial[i] = forward[kTerms - 1 - i];
  }
  return roots;
}

}  // namespace rayweld
