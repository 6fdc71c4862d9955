// CudaSift's timers and error checks, on rayweld. See docs/cudasift.md.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <iostream>

#include "cudaSift.h"

// NOLINTBEGIN(readability-identifier-naming): the names are CudaSift's.

struct CUevent_st;
struct CUstream_st;

/// InitCuda. It is always true, since the CPU stands in for a missing card.
bool deviceInit(int dev);

class TimerCPU {
 public:
  /// The clock needs no frequency.
  TimerCPU(float /*megahertz*/ = 0) {}

  /// Milliseconds since construction.
  float read() const {
    return std::chrono::duration<float, std::milli>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

class TimerGPU {
 public:
  TimerGPU(CUstream_st* stream = nullptr);
  TimerGPU(const TimerGPU&) = delete;
  TimerGPU& operator=(const TimerGPU&) = delete;
  ~TimerGPU();

  /// Waits for the stream, and returns its milliseconds since construction.
  float read();

 private:
  CUstream_st* stream_;
  CUevent_st* start_ = nullptr;
  CUevent_st* stop_ = nullptr;
  TimerCPU without_gpu_;
};

#if __has_include(<cuda_runtime.h>)
#include <cuda_runtime.h>

namespace cudasift {

inline void ExitOnError(cudaError_t status, const char* what, const char* file, int line) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s:%d: %s: %s\n", file, line, what, cudaGetErrorString(status));
  std::exit(EXIT_FAILURE);
}

}  // namespace cudasift

// Each ends the program on an error of its own CUDA calls.
#define safeCall(call) ::cudasift::ExitOnError(call, #call, __FILE__, __LINE__)
#define safeThreadSync() safeCall(SiftRunsOnGpu() ? cudaDeviceSynchronize() : cudaSuccess)
#define checkMsg(message)                                                                        \
  ::cudasift::ExitOnError(SiftRunsOnGpu() ? cudaGetLastError() : cudaSuccess, message, __FILE__, \
                          __LINE__)
#else
// Without CUDA's headers, a program has no CUDA calls to check.
#define safeThreadSync() static_cast<void>(0)
#define checkMsg(message) static_cast<void>(message)
#endif

// NOLINTEND(readability-identifier-naming)
