#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <new>
#include <numeric>
#include <vector>

#include "points.h"
#include "processor.h"

namespace cudasift {
namespace {

void WriteDescriptor(const rayweld::Descriptor& descriptor, SiftPoint& point) {
  int squares = 0;
  for (const int byte : descriptor.bytes) squares += byte * byte;
  const float scale = 1 / std::sqrt(static_cast<float>(std::max(squares, 1)));
  for (int i = 0; i < kDimensions; ++i) {
    point.data[i] = scale * static_cast<float>(descriptor.bytes[SourceByte(i)]);
  }
}

class CpuProcessor : public Processor {
 public:
  void* Allocate(std::size_t bytes, Memory /*memory*/) override {
    void* memory = std::malloc(bytes);
    if (memory == nullptr && bytes > 0) throw std::bad_alloc();
    return memory;
  }

  void Copy(const RowCopy& copy) override {
    for (std::size_t row = 0; row < copy.rows && copy.row_bytes > 0; ++row) {
      std::memcpy(static_cast<std::byte*>(copy.to) + row * copy.to_pitch,
                  static_cast<const std::byte*>(copy.from) + row * copy.from_pitch, copy.row_bytes);
    }
  }

  void* Staging(std::size_t bytes) override {
    staging_.resize(bytes);
    return staging_.data();
  }

  void* AllocateArray(int width, int height) override {
    return Allocate(sizeof(float) * width * height, Memory::kDevice);
  }

  void CopyToArray(const RowCopy& copy) override { Copy(copy); }

  int WritePoints(const rayweld::FeatureSet& features, int /*octaves*/,
                  SiftPoint* points) override {
    const int count = *features.counts.data();
    const rayweld::KeypointDetail* details = features.details.data();
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](int i) { return details[i].octave; });
    tbb::parallel_for(0, count, [&](int place) {
      const int i = order[place];
      WriteKeypoint(features.keypoints.data()[i], details[i], points[place]);
      WriteDescriptor(features.descriptors.data()[i], points[place]);
    });
    return count;
  }

  void Match(std::span<SiftPoint> queries, std::span<const SiftPoint> candidates) override {
    MatchOnCpu(queries, candidates);
  }

 private:
  std::vector<std::byte> staging_;
};

}  // namespace

std::unique_ptr<Processor> MakeCpuProcessor() { return std::make_unique<CpuProcessor>(); }

}  // namespace cudasift
