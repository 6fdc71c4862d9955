// Features to SiftPoints, with a stable counting sort by octave on the way.
#include <array>
#include <cstdint>

#include "kernels.h"
#include "points.h"

namespace cudasift {
namespace {

constexpr int kChunk = 1024;
constexpr int kThreads = 256;
constexpr int kPointsPerWarp = 4;
constexpr int kPointLanes = kWarp / kPointsPerWarp;

struct Job {
  const int* count;
  const rayweld::Keypoint* keypoints;
  const rayweld::KeypointDetail* details;
  const rayweld::Descriptor* descriptors;
  int octaves;
  int chunks;
  int* ranks;      ///< Of each feature, within its run.
  int* run_sizes;  ///< A run is one octave's features of one chunk.

  /// Runs are numbered in the order of the output.
  __device__ int Run(int octave, int chunk) const {
    return (octaves - 1 - octave) * chunks + chunk;
  }
};

/// A block owns a chunk, and a thread a feature.
__global__ void __launch_bounds__(kChunk) RankKernel(const Job job) {
  __shared__ std::array<std::array<int, kWarp>, kChunk / kWarp> sizes;  // [warp][octave]
  const unsigned lane = threadIdx.x % kWarp;
  const unsigned warp = threadIdx.x / kWarp;
  const auto i = static_cast<int>(blockIdx.x * kChunk + threadIdx.x);
  const int octave = i < *job.count ? job.details[i].octave : -1;
  int rank = 0;
  for (int o = 0; o < job.octaves; ++o) {
    const unsigned peers = __ballot_sync(kAllLanes, octave == o);
    if (lane == 0) sizes[warp][o] = __popc(peers);
    if (octave == o) rank = __popc(peers & ((1U << lane) - 1));
  }
  __syncthreads();
  if (octave >= 0) {
    for (unsigned w = 0; w < warp; ++w) rank += sizes[w][octave];
    job.ranks[i] = rank;
  }
  if (static_cast<int>(threadIdx.x) < job.octaves) {
    int size = 0;
    for (const auto& by_octave : sizes) size += by_octave[threadIdx.x];
    job.run_sizes[job.Run(static_cast<int>(threadIdx.x), static_cast<int>(blockIdx.x))] = size;
  }
}

__device__ int SumOverPoint(int value) {
  const unsigned lanes = ((1U << kPointLanes) - 1)
                         << (threadIdx.x % kWarp / kPointLanes * kPointLanes);
  for (int mask = 1; mask < kPointLanes; mask *= 2) value += __shfl_xor_sync(lanes, value, mask);
  return value;
}

/// Eight lanes own a point, and each of them four half cells of its descriptor.
__global__ void __launch_bounds__(kThreads)
    WriteKernel(const Job job, SiftPoint* points, int* count) {
  const auto i = static_cast<int>((blockIdx.x * kThreads + threadIdx.x) / kPointLanes);
  const auto lane = static_cast<int>(threadIdx.x % kPointLanes);
  if (i == 0 && lane == 0) *count = *job.count;
  if (i >= *job.count) return;
  const rayweld::KeypointDetail detail = job.details[i];
  std::array<uint2, 4> cells;
  unsigned squares = 0;
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    cells[k] = reinterpret_cast<const uint2*>(&job.descriptors[i])[4 * k + lane / 2];
    const unsigned own = lane % 2 == 0 ? cells[k].x : cells[k].y;
    squares = __dp4a(own, own, squares);
  }
  int before = 0;
  for (int run = lane; run < job.Run(detail.octave, i / kChunk); run += kPointLanes) {
    before += job.run_sizes[run];
  }
  SiftPoint& point = points[SumOverPoint(before) + job.ranks[i]];
  if (lane == 0) {
    WriteKeypoint(job.keypoints[i], detail,
                  *static_cast<SiftPoint*>(__builtin_assume_aligned(&point, sizeof(float4))));
  }
  const float scale =
      1 / sqrtf(static_cast<float>(max(SumOverPoint(static_cast<int>(squares)), 1)));
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    const auto entry = [&](int j) {
      const unsigned byte =
          __byte_perm(cells[k].x, cells[k].y, SourceByte(lane % 2 * 4 + j)) & 255U;
      return scale * static_cast<float>(byte);
    };
    reinterpret_cast<float4*>(point.data)[kPointLanes * k + lane] = {entry(0), entry(1), entry(2),
                                                                     entry(3)};
  }
}

}  // namespace

std::size_t WriteScratchBytes(int capacity, int octaves) {
  return sizeof(int) * (static_cast<std::size_t>(capacity) + DivideUp(capacity, kChunk) * octaves);
}

void QueueWritePoints(const rayweld::FeatureSet& features, int octaves, void* scratch,
                      SiftPoint* points, int* count) {
  const Job job{.count = features.counts.data(),
                .keypoints = features.keypoints.data(),
                .details = features.details.data(),
                .descriptors = features.descriptors.data(),
                .octaves = octaves,
                .chunks = DivideUp(features.capacity, kChunk),
                .ranks = static_cast<int*>(scratch),
                .run_sizes = static_cast<int*>(scratch) + features.capacity};
  RankKernel<<<job.chunks, kChunk>>>(job);
  WriteKernel<<<DivideUp(features.capacity, kThreads / kPointLanes), kThreads>>>(job, points,
                                                                                 count);
  Check(cudaGetLastError(), "write the points");
}

}  // namespace cudasift
