#pragma once

#include <span>
#include <vector>

#include "cudaSift.h"
#include "rayweld/image.h"
#include "support/backend_test.h"

namespace rayweld {

/// A SiftData with a copy on the host.
struct Points : SiftData {
  explicit Points(int capacity = 8192) : SiftData{} { InitSiftData(*this, capacity, true, true); }
  Points(const Points&) = delete;
  Points& operator=(const Points&) = delete;
  ~Points() { FreeSiftData(*this); }

  std::span<SiftPoint> host() const { return {h_data, static_cast<std::size_t>(numPts)}; }
};

struct DropInOptions {
  int octaves = 5;
  double blur = 1;
  float thresh = 1;
  float lowest_scale = 0;
  bool enlarge = false;
};

class DropInTest : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    SetSiftCpuOnly(GetParam() == Device::kCpu);
    InitCuda(99);  // Clamped to the last card.
    InitCuda();
    ASSERT_EQ(SiftRunsOnGpu(), GetParam() == Device::kCuda);
  }

  static int Extract(const HostImage& grey, Points& points, const DropInOptions& options = {}) {
    std::vector<float> levels(grey.bytes.begin(), grey.bytes.end());
    CudaImage image;
    image.Allocate(grey.width, grey.height, grey.width, false, nullptr, levels.data());
    image.Download();
    ExtractSift(points, image, options.octaves, options.blur, options.thresh, options.lowest_scale,
                options.enlarge);
    return points.numPts;
  }

  /// As a program does that brings its own points.
  void Fill(Points& points, const std::vector<SiftPoint>& values) {
    points.numPts = static_cast<int>(values.size());
    std::ranges::copy(values, points.h_data);
    detail::CopyBytes(context(), values.data(), points.d_data, values.size() * sizeof(SiftPoint));
    context().Synchronize();
  }
};

}  // namespace rayweld
