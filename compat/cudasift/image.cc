#include <cstdlib>

#include "cudaImage.h"
#include "cudautils.h"
#include "engine.h"

namespace cudasift {
namespace {

constexpr int kPitchMultiple = 128;  // As cudaMallocPitch chooses.

RowCopy Rows(const CudaImage& image, const float* from, int from_pitch, float* to, int to_pitch) {
  return {.from = from,
          .from_pitch = sizeof(float) * from_pitch,
          .to = to,
          .to_pitch = sizeof(float) * to_pitch,
          .row_bytes = sizeof(float) * image.width,
          .rows = static_cast<std::size_t>(image.height)};
}

/// As in CudaSift, there is nothing to do for an image that lacks one of its two sides.
double Transfer(const char* call, const RowCopy& copy) {
  const TimerCPU timer;
  if (copy.from != nullptr && copy.to != nullptr) EngineLock()->processor->Copy(copy);
  return Report(call, timer.read());
}

void Release(CudaImage& image) noexcept {
  if (image.d_internalAlloc) Free(image.d_data);
  if (image.h_internalAlloc) Free(image.h_data);
  FreeArray(image.t_data);
  image.h_data = image.d_data = image.t_data = nullptr;
  image.d_internalAlloc = image.h_internalAlloc = false;
}

}  // namespace
}  // namespace cudasift

CudaImage::CudaImage() = default;

CudaImage::~CudaImage() { cudasift::Release(*this); }

void CudaImage::Allocate(int new_width, int new_height, int new_pitch, bool with_host,
                         float* device_memory, float* host_memory) {
  using cudasift::Memory;
  cudasift::Require(new_width >= 0 && new_height >= 0, "the image is {}x{}; pass no negative side",
                    new_width, new_height);
  cudasift::Require(device_memory == nullptr || new_pitch >= new_width,
                    "pitch is {} and width {}; pass the floats from one row to the next", new_pitch,
                    new_width);
  // A program may hand back the image's own memory, to change its shape.
  const bool keeps_device = d_internalAlloc && device_memory == d_data;
  const bool keeps_host = h_internalAlloc && host_memory == h_data;
  d_internalAlloc = d_internalAlloc && !keeps_device;
  h_internalAlloc = h_internalAlloc && !keeps_host;
  cudasift::Release(*this);

  width = new_width;
  height = new_height;
  pitch = device_memory != nullptr ? new_pitch : iAlignUp(width, cudasift::kPitchMultiple);
  const auto allocate = [&](Memory memory) {
    const std::size_t bytes = sizeof(float) * pitch * height;
    return static_cast<float*>(cudasift::EngineLock()->processor->Allocate(bytes, memory));
  };
  d_data = device_memory != nullptr ? device_memory : allocate(Memory::kDevice);
  d_internalAlloc = device_memory == nullptr || keeps_device;
  const bool needs_host = with_host && host_memory == nullptr;
  h_data = needs_host ? allocate(Memory::kShared) : host_memory;
  h_internalAlloc = needs_host || keeps_host;
}

double CudaImage::Download() {
  return cudasift::Transfer("Download", cudasift::Rows(*this, h_data, width, d_data, pitch));
}

double CudaImage::Readback() {
  return cudasift::Transfer("Readback", cudasift::Rows(*this, d_data, pitch, h_data, width));
}

double CudaImage::InitTexture() {
  const TimerCPU timer;
  cudasift::FreeArray(std::exchange(t_data, nullptr));
  t_data = static_cast<float*>(cudasift::EngineLock()->processor->AllocateArray(pitch, height));
  return cudasift::Report("InitTexture", timer.read());
}

double CudaImage::CopyToTexture(CudaImage& dst, bool host) {
  const TimerCPU timer;
  const float* source = host ? h_data : d_data;
  cudasift::Require(source != nullptr, "the image has no {}; call Allocate first",
                    host ? "h_data" : "d_data");
  cudasift::Require(dst.t_data != nullptr && dst.pitch >= width && dst.height >= height,
                    "dst has no texture of {}x{}; call its Allocate and InitTexture first", width,
                    height);
  cudasift::EngineLock()->processor->CopyToArray(
      cudasift::Rows(*this, source, host ? width : pitch, dst.t_data, dst.pitch));
  return cudasift::Report("CopyToTexture", timer.read());
}
