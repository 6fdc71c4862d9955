#include <cuda_runtime_api.h>
#include <fmt/core.h>
#include <nppi_color_conversion.h>
#include <nppi_filtering_functions.h>

#include "frame_case.h"

namespace rayweld::bench {
namespace {

constexpr NppiSize kSize{kFrameWidth, kFrameHeight};

NppStreamContext StreamContext(const Run& run) {
  cudaDeviceProp card{};
  Check(cudaGetDeviceProperties(&card, 0));
  return {.hStream = run.stream(),
          .nCudaDeviceId = 0,
          .nMultiProcessorCount = card.multiProcessorCount,
          .nMaxThreadsPerMultiProcessor = card.maxThreadsPerMultiProcessor,
          .nMaxThreadsPerBlock = card.maxThreadsPerBlock,
          .nSharedMemPerBlock = card.sharedMemPerBlock,
          .nCudaDevAttrComputeCapabilityMajor = card.major,
          .nCudaDevAttrComputeCapabilityMinor = card.minor,
          .nStreamFlags = cudaStreamNonBlocking};
}

void AddBlur(int taps, NppiMaskSize mask) {
  const auto prepare = [mask](Run& run) -> FrameCall {
    return [mask, npp = StreamContext(run)](const ImageView& in, const MutableImageView& out) {
      Check(nppiFilterGaussBorder_8u_C3R_Ctx(in.row(0), static_cast<int>(in.pitch_bytes), kSize,
                                             {0, 0}, out.row(0), static_cast<int>(out.pitch_bytes),
                                             kSize, mask, NPP_BORDER_REPLICATE, npp));
    };
  };
  // NPP's masks have weights of their own, so there is nothing to hold them against.
  AddFrameCase({.name = fmt::format("peer/npp/blur{}/rgb24", taps),
                .prepare = prepare,
                .with_transfers = taps == 3});
}

FrameCall ToGrey(Run& run) {
  return [npp = StreamContext(run)](const ImageView& in, const MutableImageView& out) {
    Check(nppiRGBToGray_8u_C3C1R_Ctx(in.row(0), static_cast<int>(in.pitch_bytes), out.row(0),
                                     static_cast<int>(out.pitch_bytes), kSize, npp));
  };
}

void AddCases() {
  AddBlur(3, NPP_MASK_SIZE_3_X_3);
  AddBlur(5, NPP_MASK_SIZE_5_X_5);
  AddBlur(13, NPP_MASK_SIZE_13_X_13);
  AddFrameCase({.name = "peer/npp/grey/rgb24",
                .output = PixelFormat::kGrey8,
                .reference = GreyReference(),
                .prepare = ToGrey});
}

const Cases kCases(AddCases);

}  // namespace
}  // namespace rayweld::bench
