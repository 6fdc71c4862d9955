// The lanes are the samples of one patch, so each pixel still takes its own way through the search.
#include <array>

#include "dense/depth/patch_match.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dense/depth/patch_match_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rayweld::dense::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

struct LaneSampler {
  static PatchSums Sample(const Patch& patch, const Warp& warp, const Quads& image) {
    alignas(64) static constexpr auto kXs = PatchTable(PatchX);
    alignas(64) static constexpr auto kYs = PatchTable(PatchY);
    const hn::ScalableTag<float> d;
    const hn::RebindToSigned<decltype(d)> di;
    const auto byte = hn::Set(di, 255);
    const auto* quads = reinterpret_cast<const std::int32_t*>(image.data);
    auto mean = hn::Zero(d);
    auto squares = hn::Zero(d);
    auto product = hn::Zero(d);
    for (std::size_t i = 0; i < kPatchSamples; i += hn::Lanes(d)) {
      const auto along = [&](int axis) HWY_ATTR {
        return hn::MulAdd(hn::Load(d, &kXs[i]), hn::Set(d, warp.right[axis]),
                          hn::MulAdd(hn::Load(d, &kYs[i]), hn::Set(d, warp.down[axis]),
                                     hn::Set(d, warp.at[axis])));
      };
      constexpr float kLeastDepth = 1e-9F;
      const auto inverse = hn::Div(hn::Set(d, 1), hn::Max(along(2), hn::Set(d, kLeastDepth)));
      const auto x =
          hn::Clamp(hn::Mul(along(0), inverse), hn::Zero(d), hn::Set(d, image.width - 1.0F));
      const auto y =
          hn::Clamp(hn::Mul(along(1), inverse), hn::Zero(d), hn::Set(d, image.height - 1.0F));
      const auto column = hn::ConvertTo(di, x);
      const auto row = hn::ConvertTo(di, y);
      const auto quad =
          hn::GatherIndex(di, quads, hn::Add(hn::Mul(row, hn::Set(di, image.width)), column));
      const auto corner = [&](auto shifted)
                              HWY_ATTR { return hn::ConvertTo(d, hn::And(shifted, byte)); };
      const auto between = [](auto share, auto from, auto to)
                               HWY_ATTR { return hn::MulAdd(share, hn::Sub(to, from), from); };
      const auto across = hn::Sub(x, hn::ConvertTo(d, column));
      const auto upper = between(across, corner(quad), corner(hn::ShiftRight<8>(quad)));
      const auto lower =
          between(across, corner(hn::ShiftRight<16>(quad)), corner(hn::ShiftRight<24>(quad)));
      const auto value =
          hn::Sub(between(hn::Sub(y, hn::ConvertTo(d, row)), upper, lower), hn::Set(d, patch.grey));
      const auto weighted = hn::Mul(hn::Load(d, &patch.weights[i]), value);
      mean = hn::Add(mean, weighted);
      squares = hn::MulAdd(weighted, value, squares);
      product = hn::MulAdd(hn::Load(d, &patch.pattern[i]), value, product);
    }
    return {hn::GetLane(hn::SumOfLanes(d, mean)), hn::GetLane(hn::SumOfLanes(d, squares)),
            hn::GetLane(hn::SumOfLanes(d, product))};
  }
};

}  // namespace

HWY_FLATTEN void ImproveRange(const ImprovePlanes& step, int begin, int end) {
  for (int item = begin; item < end; ++item) PlaneSearch<LaneSampler>::Improve(step, item);
}

}  // namespace rayweld::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rayweld::dense {

HWY_EXPORT(ImproveRange);

void Run(Cpu& cpu, const ImprovePlanes& step) {
  cpu.ForRanges(step.size(), step.row_size(),
                [&](int begin, int end) { HWY_DYNAMIC_DISPATCH(ImproveRange)(step, begin, end); });
}

}  // namespace rayweld::dense
#endif
