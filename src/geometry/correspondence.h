#pragma once

#include <array>

#include "math/matrix.h"
#include "rayweld/two_view.h"

namespace rayweld {

constexpr Vec3f First(const Correspondence& c) { return {c.first[0], c.first[1], 1}; }
constexpr Vec3f Second(const Correspondence& c) { return {c.second[0], c.second[1], 1}; }

/// What a minimal solver returns.
template <class Solution, int kCapacity>
struct Solutions {
  std::array<Solution, kCapacity> values;
  int count = 0;

  constexpr void Add(const Solution& solution) { values[count++] = solution; }
};

/// One row for each correspondence: its product with a matrix's entries is secondᵀ M first.
template <class T, std::size_t kCount>
constexpr Mat<T, kCount, 9> EpipolarConstraints(const std::array<Correspondence, kCount>& sample) {
  Mat<T, kCount, 9> constraints{};
  UNROLL for (int row = 0; row < static_cast<int>(kCount); ++row) {
    const Mat3<T> outer = Cast<T>(Second(sample[row])) * Transpose(Cast<T>(First(sample[row])));
    UNROLL for (int i = 0; i < 9; ++i) constraints(row, i) = outer[i];
  }
  return constraints;
}

}  // namespace rayweld
