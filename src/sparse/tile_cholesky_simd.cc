#include <algorithm>
#include <array>
#include <cmath>

#include "sparse/tile_matrix.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse/tile_cholesky_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rayweld::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// c -= a bᵀ. Two vectors by four columns of c stay in registers.
void SubtractTileProduct(const double* HWY_RESTRICT a, const double* HWY_RESTRICT b,
                         double* HWY_RESTRICT c) {
  constexpr std::size_t kSide = kTileSide;
  const hn::CappedTag<double, kSide / 2> d;
  const std::size_t lanes = hn::Lanes(d);
  for (std::size_t column = 0; column < kSide; column += 4) {
    for (std::size_t row = 0; row < kSide; row += 2 * lanes) {
      double* out = c + column * kSide + row;
      auto top0 = hn::LoadU(d, out);
      auto top1 = hn::LoadU(d, out + kSide);
      auto top2 = hn::LoadU(d, out + 2 * kSide);
      auto top3 = hn::LoadU(d, out + 3 * kSide);
      auto low0 = hn::LoadU(d, out + lanes);
      auto low1 = hn::LoadU(d, out + lanes + kSide);
      auto low2 = hn::LoadU(d, out + lanes + 2 * kSide);
      auto low3 = hn::LoadU(d, out + lanes + 3 * kSide);
      for (std::size_t k = 0; k < kSide; ++k) {
        const auto top = hn::LoadU(d, a + k * kSide + row);
        const auto low = hn::LoadU(d, a + k * kSide + row + lanes);
        const double* factors = b + k * kSide + column;
        top0 = hn::NegMulAdd(top, hn::Set(d, factors[0]), top0);
        low0 = hn::NegMulAdd(low, hn::Set(d, factors[0]), low0);
        top1 = hn::NegMulAdd(top, hn::Set(d, factors[1]), top1);
        low1 = hn::NegMulAdd(low, hn::Set(d, factors[1]), low1);
        top2 = hn::NegMulAdd(top, hn::Set(d, factors[2]), top2);
        low2 = hn::NegMulAdd(low, hn::Set(d, factors[2]), low2);
        top3 = hn::NegMulAdd(top, hn::Set(d, factors[3]), top3);
        low3 = hn::NegMulAdd(low, hn::Set(d, factors[3]), low3);
      }
      hn::StoreU(top0, d, out);
      hn::StoreU(top1, d, out + kSide);
      hn::StoreU(top2, d, out + 2 * kSide);
      hn::StoreU(top3, d, out + 3 * kSide);
      hn::StoreU(low0, d, out + lanes);
      hn::StoreU(low1, d, out + lanes + kSide);
      hn::StoreU(low2, d, out + lanes + 2 * kSide);
      hn::StoreU(low3, d, out + lanes + 3 * kSide);
    }
  }
}

}  // namespace rayweld::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rayweld {
HWY_EXPORT(SubtractTileProduct);

namespace {

using Tile = std::array<double, kTileArea>;

double* TileValues(const SolveTiles& step, int tile) {
  return &step.values[std::int64_t{tile} * kTileArea];
}

void SubtractEarlierColumns(const SolveTiles& step, int tile) {
  const TilePattern& pattern = step.pattern;
  const auto [row, column] = pattern.places[tile];
  for (int k = std::max(pattern.first_columns[row], pattern.first_columns[column]); k < column;
       ++k) {
    const int a = pattern.Tile(row, k);
    const int b = pattern.Tile(column, k);
    if (a < 0 || b < 0) continue;
    HWY_DYNAMIC_DISPATCH(SubtractTileProduct)
    (TileValues(step, a), TileValues(step, b), TileValues(step, tile));
  }
}

/// Only the first `pivots` rows are the matrix's own.
void InvertFactor(double* tile, int pivots) {
  Tile rows{};  // Row-major, as elimination works on rows.
  for (int i = 0; i < kTileSide; ++i) {
    for (int j = 0; j < kTileSide; ++j) {
      rows[i * kTileSide + j] = tile[std::min(i, j) * kTileSide + std::max(i, j)];
    }
  }
  for (int k = 0; k < std::min(pivots, kTileSide); ++k) {
    const double reciprocal = 1 / rows[k * kTileSide + k];
    for (int i = k + 1; i < kTileSide; ++i) {
      const double multiplier = rows[k * kTileSide + i] * reciprocal;
      for (int j = 0; j < kTileSide; ++j) {
        double& entry = rows[i * kTileSide + j];
        entry = EliminateEntry(entry, multiplier, rows[k * kTileSide + j], j == k);
      }
    }
  }
  for (int i = 0; i < kTileSide; ++i) {
    const double scale = i < pivots ? 1 / std::sqrt(rows[i * kTileSide + i]) : 1;
    for (int j = 0; j < kTileSide; ++j) {
      tile[j * kTileSide + i] = j < i ? scale * rows[i * kTileSide + j] : 0;
    }
    tile[i * kTileSide + i] = scale;
  }
}

/// tile = tile inverseᵀ.
void DivideByFactor(double* tile, const double* inverse) {
  Tile negated{};
  std::transform(tile, tile + kTileArea, negated.begin(), [](double value) { return -value; });
  std::fill_n(tile, kTileArea, 0.0);
  HWY_DYNAMIC_DISPATCH(SubtractTileProduct)(negated.data(), inverse, tile);
}

/// sum += sign tileᵀ x.
void AddTransposedProduct(const double* tile, const double* x, double sign, double* sum) {
  for (int i = 0; i < kTileSide; ++i) {
    const double factor = sign * x[i];
    for (int j = 0; j < kTileSide; ++j) sum[j] += tile[j * kTileSide + i] * factor;
  }
}

}  // namespace

void Run(Cpu& cpu, const SolveTiles& step) {
  const TilePattern& pattern = step.pattern;
  for (int column = 0; column < pattern.side; ++column) {
    const int diagonal = pattern.column_offsets[column];
    const int tiles = pattern.column_offsets[column + 1] - diagonal;
    cpu.ForEach(tiles, [&](int i) {
      SubtractEarlierColumns(step, diagonal + i);
      if (i == 0) InvertFactor(TileValues(step, diagonal), pattern.unknowns - column * kTileSide);
    });
    cpu.ForRanges(tiles - 1, 8, [&](int begin, int end) {
      for (int i = begin; i < end; ++i) {
        DivideByFactor(TileValues(step, diagonal + 1 + i), TileValues(step, diagonal));
      }
    });
  }
  const auto segment = [&](int index) { return &step.solution[std::int64_t{index} * kTileSide]; };
  for (int column = pattern.side - 1; column >= 0; --column) {
    const int diagonal = pattern.column_offsets[column];
    std::array<double, kTileSide> sum{};
    if (column == pattern.side - 1) sum[pattern.unknowns % kTileSide] = -1;
    for (int tile = diagonal + 1; tile < pattern.column_offsets[column + 1]; ++tile) {
      AddTransposedProduct(TileValues(step, tile), segment(pattern.places[tile].row), -1,
                           sum.data());
    }
    std::fill_n(segment(column), kTileSide, 0.0);
    AddTransposedProduct(TileValues(step, diagonal), sum.data(), 1, segment(column));
  }
}

}  // namespace rayweld
#endif
