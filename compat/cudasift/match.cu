// The two largest float dot products of each query, exactly, at the speed of half precision.
//
// Tensor cores estimate every product and keep the largest of each bundle of 16 candidates. If no
// estimate is off by more than e, the true best two lie in bundles that come within 2 e of the
// second-highest one. Only those, usually two or three, are computed in floats.
#include <cuda_fp16.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels.h"
#include "points.h"

namespace cudasift {
namespace {

constexpr int kThreads = 128;
constexpr int kWarps = kThreads / kWarp;
// In a product, a quad of lanes holds one descriptor of a group of eight, each lane four pieces.
constexpr int kQuad = 4;
constexpr int kGroup = 8;
constexpr int kPieces = 4;
/// Bundle b of a tile is member b of each of its groups.
constexpr int kTile = 128;
constexpr int kBundle = kTile / kGroup;
constexpr int kQueryGroups = kTile / kWarps / kGroup;  ///< For each warp.

/// Descriptors in half precision, as [piece][lane].
using Group = std::array<std::array<uint4, kWarp>, kPieces>;
using Floats = std::array<float4, kDimensions / 4>;

/// Scratch memory. The queries are taken in batches, so that `highest` stays within 32 MB.
struct Workspace {
  int query_tiles;
  int candidate_tiles;
  int batch_tiles;
  std::size_t bytes = 0;
  unsigned* largest_square = nullptr;  ///< The bits of the candidates' largest squared norm.
  Group* queries = nullptr;
  Group* candidates = nullptr;
  Floats* exact = nullptr;   ///< The candidates again, in case their points are on the host.
  float* highest = nullptr;  ///< [query of the batch][bundle]

  Workspace(int query_count, int candidate_count, void* memory)
      : query_tiles(DivideUp(query_count, kTile)),
        candidate_tiles(std::max(DivideUp(candidate_count, kTile), 1)),
        batch_tiles(std::clamp(8192 / candidate_tiles, 1, query_tiles)) {
    const auto take = [&]<class T>(T*& array, std::size_t count) {
      if (memory != nullptr) array = reinterpret_cast<T*>(static_cast<std::byte*>(memory) + bytes);
      bytes += count * sizeof(T);
    };
    take(queries, std::size_t{kBundle} * query_tiles);
    take(candidates, std::size_t{kBundle} * candidate_tiles);
    take(exact, std::size_t{kTile} * candidate_tiles);
    take(highest, std::size_t{kTile} * batch_tiles * bundles());
    take(largest_square, 1);
  }

  constexpr int bundles() const { return candidate_tiles * kGroup; }
};

__device__ int Lane() { return static_cast<int>(threadIdx.x % kWarp); }
__device__ int WarpInGrid() { return static_cast<int>(blockIdx.x * kWarps + threadIdx.x / kWarp); }

__device__ float Dot(float4 a, float4 b, float sum) {
  return fmaf(a.w, b.w, fmaf(a.z, b.z, fmaf(a.y, b.y, fmaf(a.x, b.x, sum))));
}

__device__ float SumOverLanes(float value, int lanes) {
  for (int mask = 1; mask < lanes; mask *= 2) value += __shfl_xor_sync(kAllLanes, value, mask);
  return value;
}

__device__ unsigned Halves(float a, float b) {
  const __half2_raw pair = __floats2half2_rn(a, b);
  return pair.x | static_cast<unsigned>(pair.y) << 16U;
}

/// A warp owns a group: the queries', then the candidates'. Zeros fill the last tile of each.
__global__ void __launch_bounds__(kThreads)
    ConvertKernel(std::span<const SiftPoint> queries, std::span<const SiftPoint> candidates,
                  const Workspace work) {
  const bool is_query = WarpInGrid() < work.query_tiles * kBundle;
  const int group = WarpInGrid() - (is_query ? 0 : work.query_tiles * kBundle);
  const std::span<const SiftPoint> points = is_query ? queries : candidates;
  const std::size_t i = group * kGroup + Lane() / kQuad;
  std::array<float4, 2 * kPieces> values{};
  float square = 0;
#pragma unroll
  for (int k = 0; k < 2 * kPieces; ++k) {
    if (i >= points.size()) break;
    values[k] = reinterpret_cast<const float4*>(points[i].data)[k * kQuad + Lane() % kQuad];
  }
#pragma unroll
  for (int k = 0; k < 2 * kPieces; ++k) {
    square = Dot(values[k], values[k], square);
    if (!is_query) work.exact[i][k * kQuad + Lane() % kQuad] = values[k];
  }
#pragma unroll
  for (int piece = 0; piece < kPieces; ++piece) {
    const float4 a = values[2 * piece];
    const float4 b = values[2 * piece + 1];
    (is_query ? work.queries : work.candidates)[group][piece][Lane()] = {
        Halves(a.x, a.y), Halves(a.z, a.w), Halves(b.x, b.y), Halves(b.z, b.w)};
  }
  unsigned bits = __float_as_uint(SumOverLanes(square, kQuad));
  for (int mask = kQuad; mask < kWarp; mask *= 2) {
    bits = max(bits, __shfl_xor_sync(kAllLanes, bits, mask));
  }
  if (!is_query && Lane() == 0) atomicMax(work.largest_square, bits);
}

/// Two rows by two columns of a product of 16 queries and 8 candidates.
using Dots = std::array<float, 4>;

__device__ void AddProduct(unsigned upper, unsigned lower, unsigned candidate, Dots& dots) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
      "{%0,%1,%2,%3};"
      : "+f"(dots[0]), "+f"(dots[1]), "+f"(dots[2]), "+f"(dots[3])
      : "r"(upper), "r"(lower), "r"(candidate));
}

/// A block owns a tile of queries, which stay in registers, and every gridDim.y-th of candidates.
__global__ void __launch_bounds__(kThreads, 4)
    EstimateKernel(const Workspace work, int first_tile) {
  const int first_group = WarpInGrid() * kQueryGroups;
  std::array<std::array<uint4, kPieces>, kQueryGroups> queries;
#pragma unroll
  for (int i = 0; i < kQueryGroups * kPieces; ++i) {
    queries[i / kPieces][i % kPieces] =
        work.queries[first_tile * kBundle + first_group + i / kPieces][i % kPieces][Lane()];
  }
  for (auto tile = static_cast<int>(blockIdx.y); tile < work.candidate_tiles;
       tile += static_cast<int>(gridDim.y)) {
    std::array<float2, kQueryGroups> highest{};
#pragma unroll 4
    for (int group = 0; group < kBundle; ++group) {
      std::array<Dots, kQueryGroups / 2> dots{};
#pragma unroll
      for (int piece = 0; piece < kPieces; ++piece) {
        const uint4 c = __ldg(&work.candidates[tile * kBundle + group][piece][Lane()]);
#pragma unroll
        for (int row = 0; row < kQueryGroups; row += 2) {
          const uint4 upper = queries[row][piece];
          const uint4 lower = queries[row + 1][piece];
          AddProduct(upper.x, lower.x, c.x, dots[row / 2]);
          AddProduct(upper.y, lower.y, c.y, dots[row / 2]);
          AddProduct(upper.z, lower.z, c.z, dots[row / 2]);
          AddProduct(upper.w, lower.w, c.w, dots[row / 2]);
        }
      }
#pragma unroll
      for (int row = 0; row < kQueryGroups; ++row) {
        highest[row].x = fmaxf(highest[row].x, dots[row / 2][row % 2 * 2]);
        highest[row].y = fmaxf(highest[row].y, dots[row / 2][row % 2 * 2 + 1]);
      }
    }
#pragma unroll
    for (int row = 0; row < kQueryGroups; ++row) {
      const std::int64_t query = (first_group + row) * kGroup + Lane() / kQuad;
      reinterpret_cast<float2*>(work.highest + query * work.bundles() +
                                tile * kGroup)[Lane() % kQuad] = highest[row];
    }
  }
}

__device__ void MergeOverLanes(Leaders& leaders, int first_mask) {
  for (int mask = first_mask; mask < kWarp; mask *= 2) {
    leaders.Merge({.best = __shfl_xor_sync(kAllLanes, leaders.best, mask),
                   .second = __shfl_xor_sync(kAllLanes, leaders.second, mask),
                   .index = __shfl_xor_sync(kAllLanes, leaders.index, mask)});
  }
}

/// A half is off by 2^-11 of its value or by 2^-25, whichever is more; the rest is for the sums.
/// Beyond the range of halves, no estimate is of any use.
__device__ float ErrorBound(float query_norm, float candidate_norm) {
  const float sum = query_norm + candidate_norm;
  return sum < 65000 ? 0x1.1p-10F * query_norm * candidate_norm + 0x1p-21F * sum : INFINITY;
}

/// A warp owns a query, and eight of its lanes share each product.
__global__ void __launch_bounds__(kThreads)
    RefineKernel(std::span<SiftPoint> queries, const SiftPoint* candidates, const Workspace work) {
  constexpr int kShare = 8;
  if (WarpInGrid() >= std::ssize(queries)) return;
  SiftPoint& point = queries[WarpInGrid()];
  std::array<float4, 4> query;
  float square = 0;
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    query[k] = reinterpret_cast<const float4*>(point.data)[k * kShare + Lane() % kShare];
    square = Dot(query[k], query[k], square);
  }
  const float error =
      ErrorBound(sqrtf(SumOverLanes(square, kShare)), sqrtf(__uint_as_float(*work.largest_square)));

  const float* highest = work.highest + std::int64_t{WarpInGrid()} * work.bundles();
  Leaders estimates;
#pragma unroll 8
  for (int bundle = Lane(); bundle < work.bundles(); bundle += kWarp) {
    estimates.Merge({.best = highest[bundle]});
  }
  MergeOverLanes(estimates, 1);
  const float too_low = estimates.second - 2 * error;

  Leaders leaders;
  for (int first = 0; first < work.bundles(); first += kWarp) {
    // In this form, a NaN leads to the exact products.
    const bool close = first + Lane() < work.bundles() && !(highest[first + Lane()] < too_low);
    for (unsigned bits = __ballot_sync(kAllLanes, close); bits != 0; bits &= bits - 1) {
      const int bundle = first + __ffs(static_cast<int>(bits)) - 1;
#pragma unroll
      for (int pass = 0; pass < kBundle; pass += kWarp / kShare) {
        const int index =
            bundle / kGroup * kTile + (pass + Lane() / kShare) * kGroup + bundle % kGroup;
        float dot = 0;
#pragma unroll
        for (int k = 0; k < 4; ++k) {
          dot = Dot(query[k], __ldg(&work.exact[index][k * kShare + Lane() % kShare]), dot);
        }
        dot = SumOverLanes(dot, kShare);
        if (dot > 0) leaders.Merge({.best = dot, .index = index});
      }
    }
  }
  MergeOverLanes(leaders, kShare);
  if (Lane() == 0) leaders.WriteTo(point, candidates);
}

}  // namespace

std::size_t MatchScratchBytes(int queries, int candidates) {
  return Workspace(queries, candidates, nullptr).bytes;
}

void QueueMatch(std::span<SiftPoint> queries, std::span<const SiftPoint> candidates,
                void* scratch) {
  constexpr int kEstimateBlocks = 1024;
  const int count = static_cast<int>(queries.size());
  const Workspace work(count, static_cast<int>(candidates.size()), scratch);
  Check(cudaMemsetAsync(work.largest_square, 0, sizeof(unsigned)), "clear memory");
  ConvertKernel<<<(work.query_tiles + work.candidate_tiles) * kBundle / kWarps, kThreads>>>(
      queries, candidates, work);
  for (int tile = 0; tile < work.query_tiles; tile += work.batch_tiles) {
    const int size = std::min(work.batch_tiles * kTile, count - tile * kTile);
    const int tiles = DivideUp(size, kTile);
    const dim3 blocks(tiles, std::clamp(kEstimateBlocks / tiles, 1, work.candidate_tiles));
    EstimateKernel<<<blocks, kThreads>>>(work, tile);
    RefineKernel<<<DivideUp(size, kWarps), kThreads>>>(queries.subspan(tile * kTile, size),
                                                       candidates.data(), work);
  }
  Check(cudaGetLastError(), "match the points");
}

}  // namespace cudasift
