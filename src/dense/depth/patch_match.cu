#include "dense/depth/patch_match.h"
#include "runtime/cuda/launch.cuh"

namespace rayweld::dense {
namespace {

/// Conversions between ints and floats run at an eighth of the rate of sums. A float from 2^23 on
/// has a whole number in its low bits, so sums and byte moves do them here.
struct ThreadSampler {
  __device__ static PatchSums Sample(const Patch& patch, const Warp& warp, const Quads& image) {
    constexpr float kWhole = 0x1p23F;
    constexpr unsigned kWholeBits = 0x4B000000;
    const auto last_x = static_cast<float>(image.width - 1);
    const auto last_y = static_cast<float>(image.height - 1);
    const unsigned offset = kWholeBits * (image.width + 1);
    const float black = kWhole + patch.grey;
    PatchSums sums{};
    UNROLL for (int i = 0; i < kPatchSamples; ++i) {
      const Vec3f h = warp.at + warp.down * static_cast<float>(PatchY(i)) +
                      warp.right * static_cast<float>(PatchX(i));
      const float inverse = __fdividef(1, h[2]);
      const float x = fminf(fmaxf(h[0] * inverse, 0), last_x);
      const float y = fminf(fmaxf(h[1] * inverse, 0), last_y);
      const float column = __fadd_rd(x, kWhole);
      const float row = __fadd_rd(y, kWhole);
      const unsigned quad = __ldg(
          image.data + (__float_as_uint(row) * image.width + __float_as_uint(column) - offset));
      const auto corner = [quad](unsigned byte) {
        return __uint_as_float(__byte_perm(quad, kWholeBits, 0x7440 + byte));
      };
      const float across = x - (column - kWhole);
      const float upper = fmaf(across, corner(1) - corner(0), corner(0) - black);
      const float lower = fmaf(across, corner(3) - corner(2), corner(2) - black);
      const float value = fmaf(y - (row - kWhole), lower - upper, upper);
      const float weighted = patch.weights[i] * value;
      sums.mean += weighted;
      sums.squares += weighted * value;
      sums.product += patch.pattern[i] * value;
    }
    return sums;
  }
};

struct SearchOnCard : ImprovePlanes {
  static constexpr double item_ns() { return 10; }
  __device__ void operator()(int item) const { PlaneSearch<ThreadSampler>::Improve(*this, item); }
};

}  // namespace

void Run(Cuda& cuda, const ImprovePlanes& step) { rayweld::Run(cuda, SearchOnCard{step}); }

}  // namespace rayweld::dense
