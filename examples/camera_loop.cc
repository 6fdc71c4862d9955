// Follows a 60 Hz camera on the program's own CUDA stream, or on the CPU if there is no GPU.
//
//   example-camera-loop [FRAMES]
#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <random>
#include <string>
#include <thread>

#include "rayweld/frame_uploader.h"
#include "rayweld/sift.h"
#include "rayweld/two_view.h"

namespace {

constexpr int kWidth = 1280;
constexpr int kHeight = 720;

/// Stands in for a camera's driver: it pans over a wall of grey tiles, 3 pixels for each frame.
void Capture(int frame, const rayweld::MutableImageView& pixels) {
  constexpr int kTile = 9;
  for (int y = 0; y < kHeight; ++y) {
    std::mt19937 row(y / kTile);
    row.discard(3 * frame / kTile);
    for (int x = -(3 * frame % kTile); x < kWidth; x += kTile) {
      std::fill(pixels.row(y) + 3 * std::max(x, 0), pixels.row(y) + 3 * std::min(x + kTile, kWidth),
                static_cast<std::uint8_t>(row()));
    }
  }
}

void Follow(int frames, cudaStream_t stream) {
  using Clock = std::chrono::steady_clock;
  rayweld::Context context({.stream = stream});
  rayweld::FrameUploader uploader(context, kWidth, kHeight, rayweld::PixelFormat::kRgb24);
  rayweld::SiftExtractor extractor(
      context, {.preset = rayweld::SiftPreset::kFast, .max_features = 2048, .octaves = 5});
  // This frame's features and the last one's take turns in two slots.
  rayweld::FeatureSet features = rayweld::AllocateFeatures(context, 2, 2048);

  Clock::time_point due = Clock::now();
  for (int frame = 0; frame < frames; ++frame) {
    std::this_thread::sleep_until(due += std::chrono::microseconds(16'667));
    const rayweld::MutableImageView pixels = uploader.NextHostFrame();
    Capture(frame, pixels);

    // All of this is queued on `stream`, where the program's own kernels may come in between.
    const Clock::time_point start = Clock::now();
    extractor.Extract(uploader.Upload(pixels), features, frame % 2);
    const std::array pair{rayweld::ImagePair{.first = 1 - frame % 2, .second = frame % 2}};
    const rayweld::MatchSet matches = rayweld::MatchPairs(context, features, pair);
    const rayweld::ViewGraph graph = rayweld::VerifyPairs(
        context, features, matches, {.model = rayweld::TwoViewModel::kHomography});

    const rayweld::TwoViewFit fit = rayweld::ToHost(context, graph.fits).front();
    if (!fit.found()) continue;
    std::printf("frame %d: shift %.2f %.2f px, %d inliers, %.2f ms on %s\n", frame, fit.matrix[2],
                fit.matrix[5], fit.inliers,
                std::chrono::duration<double, std::milli>(Clock::now() - start).count(),
                context.device_name().c_str());
  }
}

}  // namespace

int main(int argc, char** argv) try {
  cudaStream_t stream = nullptr;
  const bool has_gpu = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess;
  Follow(argc > 1 ? std::stoi(argv[1]) : 120, stream);
  if (has_gpu) cudaStreamDestroy(stream);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "example-camera-loop: %s\n", error.what());
  return 1;
}
