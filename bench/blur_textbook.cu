// The usual ways to blur a camera frame with the 3x3 binomial kernel on a GPU, and a plain copy.
// In every kernel a thread owns one pixel.
#include <cuda_runtime.h>

#include <map>
#include <memory>

#include "frame_case.h"

namespace rayweld::bench {
namespace {

constexpr int kTile = 16;

__device__ int2 ThreadPixel() {
  return make_int2(static_cast<int>(blockIdx.x * kTile + threadIdx.x),
                   static_cast<int>(blockIdx.y * kTile + threadIdx.y));
}

__device__ uchar3 ClampedPixel(const ImageView& image, int x, int y) {
  const auto* row = reinterpret_cast<const uchar3*>(image.row(min(max(y, 0), image.height - 1)));
  return row[min(max(x, 0), image.width - 1)];
}

/// Blurs this thread's pixel, whose neighbours are `fetch(dx, dy)`.
template <class Pixel, class Fetch>
__device__ void BlurPixel(const MutableImageView& output, const Fetch& fetch) {
  const auto [x, y] = ThreadPixel();
  if (x >= output.width || y >= output.height) return;
  int3 sum = make_int3(8, 8, 8);
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      const int weight = (2 - dy * dy) * (2 - dx * dx);
      const auto pixel = fetch(dx, dy);
      sum = make_int3(sum.x + weight * pixel.x, sum.y + weight * pixel.y, sum.z + weight * pixel.z);
    }
  }
  Pixel blurred{};
  blurred.x = sum.x >> 4;
  blurred.y = sum.y >> 4;
  blurred.z = sum.z >> 4;
  reinterpret_cast<Pixel*>(output.row(y))[x] = blurred;
}

__global__ void BlurNaive(const ImageView input, const MutableImageView output) {
  const int2 at = ThreadPixel();
  BlurPixel<uchar3>(output,
                    [&](int dx, int dy) { return ClampedPixel(input, at.x + dx, at.y + dy); });
}

__global__ void BlurTiled(const ImageView input, const MutableImageView output) {
  constexpr int kSide = kTile + 2;
  __shared__ uchar3 tile[kSide][kSide];
  const int column = static_cast<int>(threadIdx.x);
  const int row = static_cast<int>(threadIdx.y);
  const int2 at = ThreadPixel();
  for (int i = row * kTile + column; i < kSide * kSide; i += kTile * kTile) {
    tile[i / kSide][i % kSide] =
        ClampedPixel(input, at.x - column + i % kSide - 1, at.y - row + i / kSide - 1);
  }
  __syncthreads();
  BlurPixel<uchar3>(output, [&](int dx, int dy) { return tile[row + 1 + dy][column + 1 + dx]; });
}

template <class Pixel>
__global__ void BlurRgbxTexture(cudaTextureObject_t texture, const MutableImageView output) {
  const int2 at = ThreadPixel();
  BlurPixel<Pixel>(output, [&](int dx, int dy) {
    return tex2D<uchar4>(texture, static_cast<float>(at.x + dx), static_cast<float>(at.y + dy));
  });
}

/// The texture's own clamping would mix the channels at the left and right borders.
__global__ void BlurTripleTexture(cudaTextureObject_t texture, const MutableImageView output) {
  const int2 at = ThreadPixel();
  BlurPixel<uchar3>(output, [&](int dx, int dy) {
    const auto u = static_cast<float>(3 * min(max(at.x + dx, 0), output.width - 1));
    const auto v = static_cast<float>(at.y + dy);
    return make_uchar3(tex2D<unsigned char>(texture, u, v), tex2D<unsigned char>(texture, u + 1, v),
                       tex2D<unsigned char>(texture, u + 2, v));
  });
}

__global__ void PadToRgbx(const ImageView input, const MutableImageView output) {
  const auto [x, y] = ThreadPixel();
  if (x >= output.width || y >= output.height) return;
  const uchar3 pixel = ClampedPixel(input, x, y);
  reinterpret_cast<uchar4*>(output.row(y))[x] = make_uchar4(pixel.x, pixel.y, pixel.z, 255);
}

template <class Source>
void LaunchTiles(Run& run, void (*kernel)(Source, MutableImageView),
                 const std::type_identity_t<Source>& source, const MutableImageView& output) {
  const dim3 blocks((output.width + kTile - 1) / kTile, (output.height + kTile - 1) / kTile);
  kernel<<<blocks, dim3(kTile, kTile), 0, run.stream()>>>(source, output);
  Check(cudaGetLastError());
}

/// Makes the texture of each frame once, during the warm-up.
class Textures {
 public:
  Textures() = default;
  Textures(const Textures&) = delete;
  Textures& operator=(const Textures&) = delete;
  ~Textures() {
    for (const auto& [data, texture] : textures_) cudaDestroyTextureObject(texture);
  }

  cudaTextureObject_t Of(const ImageView& image) {
    const auto [entry, is_new] = textures_.try_emplace(image.data);
    if (is_new) {
      const bool rgbx = image.format == PixelFormat::kRgbx;
      cudaResourceDesc resource{.resType = cudaResourceTypePitch2D};
      resource.res.pitch2D = {
          const_cast<void*>(image.data),
          rgbx ? cudaCreateChannelDesc<uchar4>() : cudaCreateChannelDesc<unsigned char>(),
          static_cast<std::size_t>(image.width) * (rgbx ? 1 : 3),
          static_cast<std::size_t>(image.height), static_cast<std::size_t>(image.pitch_bytes)};
      const cudaTextureDesc sampling{.addressMode = {cudaAddressModeClamp, cudaAddressModeClamp}};
      Check(cudaCreateTextureObject(&entry->second, &resource, &sampling, nullptr));
    }
    return entry->second;
  }

 private:
  std::map<const void*, cudaTextureObject_t> textures_;
};

auto FromMemory(void (*kernel)(ImageView, MutableImageView)) {
  return [kernel](Run& run) -> FrameCall {
    return [&run, kernel](const ImageView& in, const MutableImageView& out) {
      LaunchTiles(run, kernel, in, out);
    };
  };
}

auto FromTexture(void (*kernel)(cudaTextureObject_t, MutableImageView)) {
  return [kernel](Run& run) -> FrameCall {
    return [&run, kernel, textures = std::make_shared<Textures>()](const ImageView& in,
                                                                   const MutableImageView& out) {
      LaunchTiles(run, kernel, textures->Of(in), out);
    };
  };
}

FrameCall PadThenBlur(Run& run) {
  const auto padded =
      std::make_shared<Image>(run.context(), kFrameWidth, kFrameHeight, PixelFormat::kRgbx);
  const FrameCall blur = FromTexture(BlurRgbxTexture<uchar3>)(run);
  return [&run, padded, blur](const ImageView& in, const MutableImageView& out) {
    LaunchTiles(run, PadToRgbx, in, padded->mutable_view());
    blur(padded->view(), out);
  };
}

FrameCall Copy(Run& run) {
  return [&run](const ImageView& in, const MutableImageView& out) {
    Check(cudaMemcpyAsync(out.data, in.data, in.pitch_bytes * in.height, cudaMemcpyDeviceToDevice,
                          run.stream()));
  };
}

void AddBlur(const std::string& name, const std::function<FrameCall(Run&)>& prepare,
             PixelFormat format = PixelFormat::kRgb24) {
  AddFrameCase({.name = "peer/" + name + "/blur3/" + std::string(Describe(format).name),
                .input = format,
                .reference = BlurReference(3),
                .prepare = prepare,
                .with_transfers = true});
}

void AddCases() {
  AddFrameCase({.name = "peer/copy/rgb24",
                .reference = CopyReference(),
                .prepare = Copy,
                .with_transfers = true});
  AddBlur("naive", FromMemory(BlurNaive));
  AddBlur("tiled16", FromMemory(BlurTiled));
  AddBlur("texture", FromTexture(BlurRgbxTexture<uchar4>), PixelFormat::kRgbx);
  AddBlur("triple_texture", FromTexture(BlurTripleTexture));
  AddBlur("pad_on_gpu", PadThenBlur);
  AddFrameCase({.name = "peer/pad_on_gpu/to_rgbx/rgb24",
                .output = PixelFormat::kRgbx,
                .reference = CopyReference(),
                .prepare = FromMemory(PadToRgbx)});
}

const Cases kCases(AddCases);

}  // namespace
}  // namespace rayweld::bench
