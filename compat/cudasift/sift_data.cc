// The functions that take a SiftData. This file is compiled with and without MANAGEDMEM.
#include "cudaSift.h"
#include "cudautils.h"
#include "engine.h"
#include "point_set.h"

namespace {

cudasift::PointSet PointsOf(const SiftData& data) {
#ifdef MANAGEDMEM
  return {data.numPts, data.maxPts, data.m_data, data.m_data};
#else
  return {data.numPts, data.maxPts, data.h_data, data.d_data};
#endif
}

SiftPoint* AllocatePoints(int count, cudasift::Memory memory) {
  return static_cast<SiftPoint*>(
      cudasift::EngineLock()->processor->Allocate(count * sizeof(SiftPoint), memory));
}

}  // namespace

void InitSiftData(SiftData& data, int num, [[maybe_unused]] bool host, [[maybe_unused]] bool dev) {
  cudasift::Require(num >= 0, "num is {}; pass the most points to hold", num);
  data = {.maxPts = num};
#ifdef MANAGEDMEM
  data.m_data = AllocatePoints(num, cudasift::Memory::kShared);
#else
  if (host) data.h_data = AllocatePoints(num, cudasift::Memory::kShared);
  if (dev) data.d_data = AllocatePoints(num, cudasift::Memory::kDevice);
#endif
}

void FreeSiftData(SiftData& data) {
  const cudasift::PointSet points = PointsOf(data);
  if (points.mirrored()) cudasift::Free(points.host);
  cudasift::Free(points.device);
  data = {};
}

void PrintSiftData(SiftData& data) { cudasift::Print(PointsOf(data)); }

void ExtractSift(SiftData& data, CudaImage& image, int octaves, double initial_blur, float thresh,
                 float lowest_scale, bool enlarge, float* /*scratch*/) {
  const TimerCPU timer;
  data.numPts = cudasift::Extract(PointsOf(data), image,
                                  {octaves, initial_blur, thresh, lowest_scale, enlarge});
  cudasift::Report("ExtractSift", timer.read());
}

double MatchSiftData(SiftData& data1, SiftData& data2) {
  const TimerCPU timer;
  cudasift::Match(PointsOf(data1), PointsOf(data2));
  return cudasift::Report("MatchSiftData", timer.read());
}

double FindHomography(SiftData& data, float* homography, int* inliers, int loops, float min_score,
                      float max_ambiguity, float thresh) {
  const TimerCPU timer;
  *inliers = cudasift::FitHomography(PointsOf(data), homography,
                                     {loops, min_score, max_ambiguity, thresh});
  return cudasift::Report("FindHomography", timer.read());
}

// Weak, since many programs carry a copy of their own.
[[gnu::weak]] int ImproveHomography(SiftData& data, float* homography, int loops, float min_score,
                                    float max_ambiguity, float thresh) {
  return cudasift::RefitHomography(PointsOf(data), homography,
                                   {loops, min_score, max_ambiguity, thresh});
}
