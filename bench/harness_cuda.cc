#include <cuda_runtime_api.h>

#include "harness.h"

namespace rayweld::bench {
namespace {

std::shared_ptr<CUevent_st> CreateEvent() {
  cudaEvent_t event = nullptr;
  Check(cudaEventCreate(&event));
  return {event, cudaEventDestroy};
}

}  // namespace

std::shared_ptr<CUstream_st> CreateStream() {
  cudaStream_t stream = nullptr;
  Check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

std::shared_ptr<std::uint8_t> AllocatePinned(std::size_t bytes) {
  void* memory = nullptr;
  Check(cudaMallocHost(&memory, bytes));
  return {static_cast<std::uint8_t*>(memory), cudaFreeHost};
}

double SecondsOnStream(CUstream_st* stream, const std::function<void()>& work) {
  const auto start = CreateEvent();
  const auto stop = CreateEvent();
  Check(cudaEventRecord(start.get(), stream));
  work();
  Check(cudaEventRecord(stop.get(), stream));
  Check(cudaEventSynchronize(stop.get()));
  float milliseconds = 0;
  Check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()));
  return milliseconds / 1e3;
}

}  // namespace rayweld::bench
