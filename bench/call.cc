// Small calls, as a baseline for the same ones from Python in python_calls.py.
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "harness.h"
#include "rayweld/image_ops.h"
#include "rayweld/matching.h"
#include "rayweld/sift.h"
#include "rayweld/two_view.h"

namespace rayweld::bench {
namespace {

constexpr int kSamples = 301;
constexpr SiftOptions kSift{.preset = SiftPreset::kFast, .max_features = 1024};

Image Cells(Context& context) {
  HostImage image{.width = 640, .height = 480, .format = PixelFormat::kRgb24};
  for (std::int64_t i = 0; i < PackedBytes(image.format, image.width, image.height); ++i) {
    const std::int64_t cell = i / 3 / image.width / 8 * 80 + i / 3 % image.width / 8;
    image.bytes.push_back(cell * cell * cell % 8191 % 256);
  }
  return ToDevice(context, image.view());
}

void TimeBlur(Run& run) {
  const Image image = Cells(run.context());
  run.TimeOnHost([&](int) { GaussianBlur(run.context(), image.view(), {.sigma_px = 1}); },
                 kSamples);
}

void TimeConvert(Run& run) {
  const Image image = Cells(run.context());
  run.TimeOnHost([&](int) { ConvertImage(run.context(), image.view(), PixelFormat::kGrey8); },
                 kSamples);
}

void TimeExtract(Run& run) {
  const Image image = Cells(run.context());
  SiftExtractor extractor(run.context(), kSift);
  run.TimeOnHost(
      [&](int) { ToHost(run.context(), extractor.Extract(std::array{image.view()}).counts); },
      kSamples);
}

void TimeMatch(Run& run) {
  Context& context = run.context();
  const Image image = Cells(context);
  const FeatureSet features = ExtractSift(context, std::array{image.view(), image.view()}, kSift);
  run.TimeOnHost(
      [&](int) { ToHost(context, MatchPairs(context, features, ExhaustivePairs(2)).offsets); },
      kSamples);
}

void TimeHomography(Run& run) {
  Context& context = run.context();
  const Image image = Cells(context);
  const FeatureSet features = ExtractSift(context, std::array{image.view()}, kSift);
  const int count = ToHost(context, features.counts).front();
  std::vector<Correspondence> pixels;
  for (const Keypoint& point : ToHost(context, features.keypoints.span().subspan(0, count))) {
    pixels.push_back({.first = {point.x, point.y}, .second = {point.x, point.y}});
  }
  const Buffer<Correspondence> on_device = ToDevice(context, pixels);
  run.TimeOnHost([&](int) { FindHomography(context, on_device); }, kSamples);
}

void AddCallCases() {
  for (const Device device : {Device::kCuda, Device::kCpu}) {
    const std::string prefix = device == Device::kCuda ? "gpu/call/" : "cpu/call/";
    AddCase(prefix + "gaussian_blur", device, TimeBlur);
    AddCase(prefix + "convert", device, TimeConvert);
    AddCase(prefix + "extract", device, TimeExtract);
    AddCase(prefix + "match", device, TimeMatch);
    AddCase(prefix + "find_homography", device, TimeHomography);
  }
}

const Cases kCases(AddCallCases);

}  // namespace
}  // namespace rayweld::bench
