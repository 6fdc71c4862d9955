#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include "kernels.h"
#include "processor.h"
#include "rayweld/error.h"

namespace cudasift {
namespace {

class CudaProcessor : public Processor {
 public:
  explicit CudaProcessor(rayweld::Context& context) : context_(context) {}

  void* Allocate(std::size_t bytes, Memory memory) override {
    void* block = nullptr;
    Check(memory == Memory::kDevice ? cudaMalloc(&block, bytes) : cudaMallocHost(&block, bytes),
          "allocate memory");
    return block;
  }

  void Copy(const RowCopy& copy) override {
    if (copy.rows == 0 || copy.row_bytes == 0) return;
    const bool packed = copy.from_pitch == copy.row_bytes && copy.to_pitch == copy.row_bytes;
    Check(packed
              ? cudaMemcpyAsync(copy.to, copy.from, copy.row_bytes * copy.rows, cudaMemcpyDefault)
              : cudaMemcpy2DAsync(copy.to, copy.to_pitch, copy.from, copy.from_pitch,
                                  copy.row_bytes, copy.rows, cudaMemcpyDefault),
          "copy memory");
    context_.Synchronize();
  }

  void* Staging(std::size_t bytes) override {
    if (staging_bytes_ < bytes) {
      staging_.reset(Allocate(2 * bytes, Memory::kShared));
      staging_bytes_ = 2 * bytes;
    }
    return staging_.get();
  }

  void* AllocateArray(int width, int height) override {
    const cudaChannelFormatDesc format{.x = 32, .f = cudaChannelFormatKindFloat};
    cudaArray_t array = nullptr;
    Check(cudaMallocArray(&array, &format, width, height), "allocate an array");
    return array;
  }

  void CopyToArray(const RowCopy& copy) override {
    Check(cudaMemcpy2DToArrayAsync(static_cast<cudaArray_t>(copy.to), 0, 0, copy.from,
                                   copy.from_pitch, copy.row_bytes, copy.rows, cudaMemcpyDefault),
          "fill an array");
    context_.Synchronize();
  }

  int WritePoints(const rayweld::FeatureSet& features, int octaves, SiftPoint* points) override {
    auto* count = static_cast<int*>(Staging(sizeof(int)));
    QueueWritePoints(features, octaves, Scratch(WriteScratchBytes(features.capacity, octaves)),
                     points, count);
    context_.Synchronize();
    return *count;
  }

  void Match(std::span<SiftPoint> queries, std::span<const SiftPoint> candidates) override {
    if (queries.empty()) return;
    QueueMatch(queries, candidates,
               Scratch(MatchScratchBytes(static_cast<int>(queries.size()),
                                         static_cast<int>(candidates.size()))));
    context_.Synchronize();
  }

 private:
  void* Scratch(std::size_t bytes) {
    const auto size = static_cast<std::int64_t>(bytes);
    if (scratch_.size() < size) {
      scratch_ = {};
      scratch_ = {context_, size + size / 4};
    }
    return scratch_.data();
  }

  rayweld::Context& context_;
  rayweld::Buffer<std::byte> scratch_;
  std::unique_ptr<void, cudaError_t (*)(void*)> staging_{nullptr, cudaFreeHost};
  std::size_t staging_bytes_ = 0;
};

}  // namespace

void Check(int status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw rayweld::Error(
      rayweld::ErrorKind::kDevice,
      fmt::format("CUDA failed to {}: {}; check the sizes and pointers, and the card's free memory",
                  action, cudaGetErrorString(static_cast<cudaError_t>(status))));
}

std::unique_ptr<Processor> MakeCudaProcessor(rayweld::Context& context) {
  return std::make_unique<CudaProcessor>(context);
}

bool FreeIfCudas(void* memory) noexcept {
  cudaPointerAttributes attributes{};
  // While a process ends, CUDA may be gone already, and its memory with it.
  if (cudaPointerGetAttributes(&attributes, memory) != cudaSuccess) return true;
  if (attributes.type == cudaMemoryTypeUnregistered) return false;
  (attributes.type == cudaMemoryTypeHost ? cudaFreeHost : cudaFree)(memory);
  return true;
}

void FreeCudaArray(void* array) noexcept { cudaFreeArray(static_cast<cudaArray_t>(array)); }

int CurrentCard() {
  int index = 0;
  Check(cudaGetDevice(&index), "name the current card");
  return index;
}

void ChooseCard(int index) { Check(cudaSetDevice(index), "choose a card"); }

}  // namespace cudasift
