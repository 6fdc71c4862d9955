// Conversion, resizing and blur; see docs/images.md.
//
// Each call queues its work on the context. Views may be on the host or the device: those on the
// host are copied, and an output there is complete after Context::Synchronize. Input and output
// must not overlap. Bytes between the output's rows are left as they are.
#pragma once

#include <cstdint>
#include <optional>

#include "rayweld/context.h"
#include "rayweld/image.h"

namespace rayweld {

/// Converts from any format to any but NV12 and YUYV. A fourth sample is kept where both formats
/// have one, and is white where only the output does.
void ConvertImage(Context& context, const ImageView& input, const MutableImageView& output);
Image ConvertImage(Context& context, const ImageView& input, PixelFormat format);

enum class ResizeFilter : std::uint8_t {
  kArea,      ///< The mean of what each output pixel covers; the one for shrinking.
  kBilinear,  ///< The one for enlarging.
};

struct ResizeOptions {
  ResizeFilter filter = ResizeFilter::kArea;
};

/// Keeps the format, which may be any but NV12 and YUYV. The images' outer edges coincide, so
/// output pixel x lies at (x + 0.5) input.width / output.width - 0.5.
void ResizeImage(Context& context, const ImageView& input, const MutableImageView& output,
                 const ResizeOptions& options = {});
Image ResizeImage(Context& context, const ImageView& input, int width, int height,
                  const ResizeOptions& options = {});

enum class Border : std::uint8_t {
  kReplicate,  ///< a a | a b c
  kReflect,    ///< c b | a b c
};

inline constexpr float kMaxBlurSigmaPx = 250;
inline constexpr int kMaxBlurTaps = 1501;

/// Give a sigma, a number of taps, or both.
struct BlurOptions {
  /// 0 copies. By default it follows from the taps: 3 are 1-2-1 and 5 are 1-4-6-4-1.
  std::optional<float> sigma_px;
  std::optional<int> taps;  ///< Odd. By default, enough to reach 3 sigma to each side.
  Border border = Border::kReplicate;
};

/// Keeps the format, which may be any but NV12 and YUYV. Integer samples are within one level of
/// the exact result.
void GaussianBlur(Context& context, const ImageView& input, const MutableImageView& output,
                  const BlurOptions& options);
Image GaussianBlur(Context& context, const ImageView& input, const BlurOptions& options);

}  // namespace rayweld
