#include "cudautils.h"
#include "kernels.h"

bool deviceInit(int dev) {
  InitCuda(dev);
  return true;
}

#if RAYWELD_WITH_CUDA

TimerGPU::TimerGPU(CUstream_st* stream) : stream_(stream) {
  if (!SiftRunsOnGpu()) return;
  cudasift::Check(cudaEventCreate(&start_), "create an event");
  cudasift::Check(cudaEventCreate(&stop_), "create an event");
  cudasift::Check(cudaEventRecord(start_, stream_), "record an event");
}

TimerGPU::~TimerGPU() {
  if (start_ == nullptr) return;
  cudaEventDestroy(start_);
  cudaEventDestroy(stop_);
}

float TimerGPU::read() {
  if (start_ == nullptr) return without_gpu_.read();
  float milliseconds = 0;
  cudasift::Check(cudaEventRecord(stop_, stream_), "record an event");
  cudasift::Check(cudaEventSynchronize(stop_), "finish its work");
  cudasift::Check(cudaEventElapsedTime(&milliseconds, start_, stop_), "read a timer");
  return milliseconds;
}

#else

TimerGPU::TimerGPU(CUstream_st* stream) : stream_(stream) {}
TimerGPU::~TimerGPU() = default;
float TimerGPU::read() { return without_gpu_.read(); }

#endif

int iDivUp(int a, int b) { return a / b + (a % b != 0 ? 1 : 0); }
int iDivDown(int a, int b) { return a / b; }
int iAlignUp(int a, int b) { return iDivUp(a, b) * b; }
int iAlignDown(int a, int b) { return iDivDown(a, b) * b; }
