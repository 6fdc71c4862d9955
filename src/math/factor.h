// Factorisations of small matrices. None pivots, so all indices are constants on the GPU.
#pragma once

#include <cmath>

#include "math/matrix.h"

namespace rayweld {

/// Replaces the lower triangle of `a` by L, where a = L Lᵀ. False unless `a` is positive definite.
template <class T, int kSize>
HOST_DEVICE bool FactorCholesky(Mat<T, kSize, kSize>& a) {
  bool positive = true;
  UNROLL for (int column = 0; column < kSize; ++column) {
    positive = positive && a(column, column) > 0;
    const T scale = 1 / std::sqrt(a(column, column));
    UNROLL for (int row = column; row < kSize; ++row) a(row, column) *= scale;
    UNROLL for (int row = column + 1; row < kSize; ++row) {
      UNROLL for (int k = column + 1; k <= row; ++k) a(row, k) -= a(row, column) * a(k, column);
    }
  }
  return positive;
}

/// Solves L x = b, reading only the lower triangle.
template <class T, int kSize>
constexpr Vec<T, kSize> SolveLower(const Mat<T, kSize, kSize>& lower, Vec<T, kSize> b) {
  UNROLL for (int row = 0; row < kSize; ++row) {
    UNROLL for (int k = 0; k < row; ++k) b[row] -= lower(row, k) * b[k];
    b[row] /= lower(row, row);
  }
  return b;
}

/// Solves Lᵀ x = b, reading only the lower triangle.
template <class T, int kSize>
constexpr Vec<T, kSize> SolveLowerTransposed(const Mat<T, kSize, kSize>& lower, Vec<T, kSize> b) {
  UNROLL for (int row = kSize - 1; row >= 0; --row) {
    UNROLL for (int k = row + 1; k < kSize; ++k) b[row] -= lower(k, row) * b[k];
    b[row] /= lower(row, row);
  }
  return b;
}

/// L⁻¹, reading only the lower triangle.
template <class T>
constexpr Mat3<T> InverseLower(const Mat3<T>& lower) {
  const T a = 1 / lower(0, 0);
  const T b = 1 / lower(1, 1);
  const T c = 1 / lower(2, 2);
  const T ba = -b * lower(1, 0) * a;
  return {a, 0, 0, ba, b, 0, -c * (lower(2, 0) * a + lower(2, 1) * ba), -c * lower(2, 1) * b, c};
}

/// Solves a x = b in place, reading only the lower triangle. False unless `a` is positive definite.
template <class T, int kSize>
HOST_DEVICE bool SolvePositive(Mat<T, kSize, kSize> a, Vec<T, kSize>& b) {
  if (!FactorCholesky(a)) return false;
  b = SolveLowerTransposed(a, SolveLower(a, b));
  return true;
}

/// Orthonormal rows that span the null space of a wide matrix of full rank. Householder
/// reflections from the right make it lower triangular; their product's last columns are the
/// answer.
template <class T, int kRows, int kColumns>
HOST_DEVICE Mat<T, kColumns - kRows, kColumns> NullSpace(Mat<T, kRows, kColumns> a) {
  const auto reflect = [&a](int mirror, auto& matrix, int row) {
    T dot = 0;
    UNROLL for (int k = mirror; k < kColumns; ++k) dot += a(mirror, k) * matrix(row, k);
    UNROLL for (int k = mirror; k < kColumns; ++k) matrix(row, k) -= dot * a(mirror, k);
  };
  UNROLL for (int mirror = 0; mirror < kRows; ++mirror) {
    // The row becomes its mirror's normal, of squared length 2.
    T squared = 0;
    UNROLL for (int k = mirror; k < kColumns; ++k) squared += Square(a(mirror, k));
    const T length = std::copysign(std::sqrt(squared), a(mirror, mirror));
    a(mirror, mirror) += length;
    const T scale = 1 / std::sqrt(length * a(mirror, mirror));
    UNROLL for (int k = mirror; k < kColumns; ++k) a(mirror, k) *= scale;
    UNROLL for (int row = mirror + 1; row < kRows; ++row) reflect(mirror, a, row);
  }
  Mat<T, kColumns - kRows, kColumns> basis{};
  UNROLL for (int row = 0; row < kColumns - kRows; ++row) {
    basis(row, kRows + row) = 1;
    UNROLL for (int mirror = kRows - 1; mirror >= 0; --mirror) reflect(mirror, basis, row);
  }
  return basis;
}

/// A unit vector at right angles to the unit vector `v`.
template <class T>
HOST_DEVICE Vec3<T> AnyPerpendicular(const Vec3<T>& v) {
  return Normalized(Cross(v, std::abs(v[0]) < T{0.5F} ? Vec3<T>{1, 0, 0} : Vec3<T>{0, 1, 0}));
}

/// The unit vector that a matrix of rank 2, or nearly so, maps to zero.
template <class T>
HOST_DEVICE Vec3<T> NullVector(const Mat3<T>& m) {
  const Mat3<T> adjugate = Adjugate(m);
  Vec3<T> longest = Column(adjugate, 0);
  UNROLL for (int i = 1; i < 3; ++i) {
    if (SquaredNorm(Column(adjugate, i)) > SquaredNorm(longest)) longest = Column(adjugate, i);
  }
  return Normalized(longest);
}

}  // namespace rayweld
