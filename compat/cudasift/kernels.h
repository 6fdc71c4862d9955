// The kernels of the CUDA processor. They are queued on the default stream.
#pragma once

#include <cstddef>
#include <span>

#include "cudaSift.h"
#include "rayweld/features.h"

namespace cudasift {

inline constexpr int kWarp = 32;
inline constexpr unsigned kAllLanes = 0xffffffffU;

constexpr int DivideUp(int value, int divisor) { return (value + divisor - 1) / divisor; }

/// Throws unless `status`, a cudaError_t, is cudaSuccess.
void Check(int status, const char* action);

std::size_t WriteScratchBytes(int capacity, int octaves);
void QueueWritePoints(const rayweld::FeatureSet& features, int octaves, void* scratch,
                      SiftPoint* points, int* count);

std::size_t MatchScratchBytes(int queries, int candidates);
void QueueMatch(std::span<SiftPoint> queries, std::span<const SiftPoint> candidates, void* scratch);

}  // namespace cudasift
