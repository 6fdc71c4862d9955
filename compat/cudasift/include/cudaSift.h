// CudaSift's interface, on rayweld. See docs/cudasift.md.
//
// Every call waits for its work, which is ordered with the default stream. A bad argument or a
// failure of the device throws a std::runtime_error that names the cause.
#pragma once

#include "cudaImage.h"

// NOLINTBEGIN(readability-identifier-naming): the names are CudaSift's.

struct SiftPoint {
  float xpos;  ///< In input pixels; the top-left pixel's centre is (0, 0).
  float ypos;
  float scale;
  float sharpness;    ///< The signed difference of Gaussians, in the units of `thresh`.
  float edgeness;     ///< The squared trace of its spatial Hessian over the determinant.
  float orientation;  ///< In degrees, from +x towards +y.
  float score;        ///< The largest dot product with a descriptor of the other set.
  float ambiguity;    ///< The second largest, over score + 1e-6.
  int match;          ///< The index of the best; -1 if no product is positive.
  float match_xpos;
  float match_ypos;
  float match_error;  ///< In pixels. ImproveHomography writes it, on the host.
  float subsampling;  ///< 1, 2, 4, ... by octave.
  float empty[3];
  float data[128];  ///< 32 row + 8 column + direction, of unit length.
};

#ifdef MANAGEDMEM
// Its own name gives it its own functions, so that one library serves both layouts.
struct ManagedSiftData {
  int numPts;
  int maxPts;
  SiftPoint* m_data;  ///< The host and the device may both use it.
};
using SiftData = ManagedSiftData;
#else
struct SiftData {
  int numPts;
  int maxPts;
  SiftPoint* h_data;  ///< A copy on the host, or null.
  SiftPoint* d_data;
};
#endif

/// Chooses the card for this thread; the number is clamped to those present.
void InitCuda(int devNum = 0);

/// The library keeps its own scratch memory between calls, so this is only a token.
float* AllocSiftTempMemory(int width, int height, int numOctaves, bool scaleUp = false);
void FreeSiftTempMemory(float* memoryTmp);

void InitSiftData(SiftData& data, int num = 1024, bool host = false, bool dev = true);
void FreeSiftData(SiftData& data);
void PrintSiftData(SiftData& data);

/// Finds up to maxPts points, the strongest if there are more. Octaves come from coarse to fine.
void ExtractSift(SiftData& siftData, CudaImage& img, int numOctaves, double initBlur, float thresh,
                 float lowestScale = 0, bool scaleUp = false, float* tempMemory = nullptr);

/// Sets `score` to `match_ypos` in each point of data1. Returns the milliseconds that it took.
double MatchSiftData(SiftData& data1, SiftData& data2);

/// The row-major matrix that maps positions to matched positions, fitted to the points with a score
/// above minScore and an ambiguity below maxAmbiguity. numMatches counts all points within `thresh`
/// pixels. With no model, they are the identity and 0. Returns the milliseconds that it took.
double FindHomography(SiftData& data, float* homography, int* numMatches, int numLoops = 1000,
                      float minScore = 0.85F, float maxAmbiguity = 0.95F, float thresh = 5);

/// Refits the matrix numLoops times to its inliers, on the host's copy, and returns their number.
int ImproveHomography(SiftData& data, float* homography, int numLoops, float minScore,
                      float maxAmbiguity, float thresh);

// These three are rayweld's own.

/// Prints the time of each call. So does CUDASIFT_VERBOSE=1 in the environment.
void SetSiftVerbose(bool verbose);
/// Keeps later calls off the GPU. Call it while no images or points are allocated.
void SetSiftCpuOnly(bool cpuOnly);
/// If not, the CPU does the work and "device" memory is the host's.
bool SiftRunsOnGpu();

// NOLINTEND(readability-identifier-naming)
