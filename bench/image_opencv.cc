#include <fmt/core.h>

#include <opencv2/imgproc.hpp>

#include "frame_case.h"

namespace rayweld::bench {
namespace {

cv::Mat Wrap(const ImageView& image) {
  return {image.height, image.width, CV_8UC(BytesPerPixel(image.format)),
          const_cast<void*>(image.data), static_cast<std::size_t>(image.pitch_bytes)};
}

void Add(FrameCase frame_case, const std::function<void(const cv::Mat&, cv::Mat&)>& call) {
  frame_case.name = "peer/opencv/" + frame_case.name;
  frame_case.device = Device::kCpu;
  frame_case.prepare = [call](Run& run) -> FrameCall {
    cv::setNumThreads(run.context().threads());
    return [call](const ImageView& in, const MutableImageView& out) {
      cv::Mat output = Wrap(out);
      call(Wrap(in), output);
    };
  };
  AddFrameCase(frame_case);
}

void AddCases() {
  for (const int taps : {3, 5, 13, 31}) {
    const double sigma = taps <= 5 ? 0 : (taps - 1) / 6.0;
    Add({.name = fmt::format("blur{}/rgb24", taps), .reference = BlurReference(taps)},
        [=](const cv::Mat& in, cv::Mat& out) {
          cv::GaussianBlur(in, out, {taps, taps}, sigma, sigma, cv::BORDER_REPLICATE);
        });
  }
  Add({.name = "grey/rgb24", .output = PixelFormat::kGrey8, .reference = GreyReference()},
      [](const cv::Mat& in, cv::Mat& out) { cv::cvtColor(in, out, cv::COLOR_RGB2GRAY); });
  Add({.name = "to_rgbx/rgb24", .output = PixelFormat::kRgbx, .reference = CopyReference()},
      [](const cv::Mat& in, cv::Mat& out) { cv::cvtColor(in, out, cv::COLOR_RGB2RGBA); });
  Add({.name = "halve/rgb24", .shrink = 2}, [](const cv::Mat& in, cv::Mat& out) {
    cv::resize(in, out, out.size(), 0, 0, cv::INTER_AREA);
  });
}

const Cases kCases(AddCases);

}  // namespace
}  // namespace rayweld::bench
