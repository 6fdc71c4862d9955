// The work behind the functions that take a SiftData, whichever layout that has.
#pragma once

#include "cudaSift.h"

namespace cudasift {

struct PointSet {
  int count = 0;
  int capacity = 0;
  SiftPoint* host = nullptr;  ///< May be null, or the same as `device`.
  SiftPoint* device = nullptr;

  bool mirrored() const { return host != nullptr && host != device; }
};

struct ExtractOptions {
  int octaves = 0;
  double initial_blur = 0;
  float threshold = 0;
  float lowest_scale = 0;
  bool enlarge = false;
};

struct FitOptions {
  int loops = 0;
  float min_score = 0;
  float max_ambiguity = 0;
  float max_error_px = 0;
};

/// Throws, naming the argument, unless its points are on the device and within its capacity.
void RequireOnDevice(const PointSet& points, const char* name);

/// Returns the number of points.
int Extract(const PointSet& points, const CudaImage& image, const ExtractOptions& options);
void Match(const PointSet& queries, const PointSet& candidates);
void Print(const PointSet& points);

/// These return the number of inliers.
int FitHomography(const PointSet& points, float* matrix, const FitOptions& options);
int RefitHomography(const PointSet& points, float* matrix, const FitOptions& options);

}  // namespace cudasift
