// A preconditioner: the inverses of square blocks along a matrix's diagonal.
#pragma once

#include <limits>
#include <span>

#include "rayweld/buffer.h"
#include "runtime/step.h"

namespace rayweld {

/// A row's share of its block, which is symmetric and stored whole.
struct BlockRow {
  int first;  ///< The block's first row.
  int size;
  int values;  ///< Where the block's values begin.

  constexpr int Index(int row, int column) const {
    return values + (column - first) * size + (row - first);
  }
};

struct BlockJacobiView {
  Span<const BlockRow> rows;
  Span<double> values;

  constexpr bool is_diagonal() const { return values.size() == rows.size(); }

  HOST_DEVICE double Apply(int row, Span<const double> vector) const {
    const BlockRow block = rows[row];
    double sum = 0;
    for (int column = block.first; column < block.first + block.size; ++column) {
      sum += values[block.Index(row, column)] * vector[column];
    }
    return sum;
  }
};

class BlockJacobi {
 public:
  /// Block b has the rows from offsets[b] up to offsets[b + 1].
  BlockJacobi(Context& context, std::span<const int> offsets);

  /// Set the values to the matrix's blocks, then call Invert.
  BlockJacobiView view() { return {.rows = rows_, .values = values_}; }
  void Invert(Context& context);

 private:
  Buffer<int> offsets_;
  Buffer<BlockRow> rows_;
  Buffer<double> values_;
};

/// Gauss-Jordan elimination in place. A block that is not positive definite leaves NaN.
struct InvertBlocks {
  static constexpr int kTeamSize = 32;
  static constexpr int kGrain = 64;
  Span<const int> offsets;
  BlockJacobiView blocks;

  int size() const { return static_cast<int>(offsets.size()) - 1; }

  template <class Team>
  HOST_DEVICE void operator()(int index, const Team& team) const {
    const BlockRow block = blocks.rows[offsets[index]];
    const int n = block.size;
    double* a = &blocks.values[block.values];
    for (int k = 0; k < n; ++k) {
      const double reciprocal = Reciprocal(a[k * n + k]);
      for (int row = team.rank(); row < n; row += Team::kSize) {
        if (row == k) continue;
        const double factor = a[row * n + k] * reciprocal;
        for (int j = 0; j < n; ++j) a[row * n + j] -= factor * a[k * n + j];
        a[row * n + k] = -factor;
      }
      team.Sync();
      for (int j = team.rank(); j < n; j += Team::kSize) {
        a[k * n + j] = j == k ? reciprocal : a[k * n + j] * reciprocal;
      }
      team.Sync();
    }
  }

  static constexpr double Reciprocal(double pivot) {
    return pivot > 0 ? 1 / pivot : std::numeric_limits<double>::quiet_NaN();
  }
};

struct InvertDiagonal {
  static constexpr int kGrain = 8192;
  Span<double> values;

  int size() const { return static_cast<int>(values.size()); }
  HOST_DEVICE void operator()(int i) const { values[i] = InvertBlocks::Reciprocal(values[i]); }
};

}  // namespace rayweld
