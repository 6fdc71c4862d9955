// What the interface needs of a device, beyond rayweld's public API.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "cudaSift.h"
#include "rayweld/features.h"

namespace cudasift {

enum class Memory : std::uint8_t {
  kDevice,
  kShared,  ///< Host memory that the device can use too.
};

/// Rows of bytes, on the host or the device.
struct RowCopy {
  const void* from = nullptr;
  std::size_t from_pitch = 0;
  void* to = nullptr;
  std::size_t to_pitch = 0;
  std::size_t row_bytes = 0;
  std::size_t rows = 0;
};

/// Every call waits for its work.
class Processor {
 public:
  virtual ~Processor() = default;

  virtual void* Allocate(std::size_t bytes, Memory memory) = 0;
  virtual void Copy(const RowCopy& copy) = 0;
  /// Host memory that takes short rows quickly. It lasts until the next call other than Copy.
  virtual void* Staging(std::size_t bytes) = 0;

  /// A CUDA array of floats, or packed rows on the CPU.
  virtual void* AllocateArray(int width, int height) = 0;
  virtual void CopyToArray(const RowCopy& copy) = 0;

  /// Turns slot 0 into points, by falling octave and then as they come. Returns their number.
  virtual int WritePoints(const rayweld::FeatureSet& features, int octaves, SiftPoint* points) = 0;
  virtual void Match(std::span<SiftPoint> queries, std::span<const SiftPoint> candidates) = 0;
};

std::unique_ptr<Processor> MakeCpuProcessor();
void MatchOnCpu(std::span<SiftPoint> queries, std::span<const SiftPoint> candidates);

/// CUDA builds only. The context must use the default stream.
std::unique_ptr<Processor> MakeCudaProcessor(rayweld::Context& context);
/// Frees the memory and returns true, if CUDA allocated it.
bool FreeIfCudas(void* memory) noexcept;
void FreeCudaArray(void* array) noexcept;
/// The calling thread's card.
int CurrentCard();
void ChooseCard(int index);

}  // namespace cudasift
