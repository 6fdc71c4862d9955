// The drop-in for CudaSift, at CudaSift's usual settings.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include "cudaSift.h"
#include "feature_inputs.h"

namespace rayweld::bench {
namespace {

struct Points : SiftData {
  Points(int capacity, bool host) : SiftData{} { InitSiftData(*this, capacity, host, true); }
  Points(const Points&) = delete;
  Points& operator=(const Points&) = delete;
  ~Points() { FreeSiftData(*this); }

  std::vector<SiftPoint> Download(Context& context) const {
    return ToHost(context, Span<SiftPoint>(d_data, numPts));
  }
};

struct Levels {
  explicit Levels(const HostImage& grey) : host(grey.bytes.begin(), grey.bytes.end()) {
    image.Allocate(grey.width, grey.height, iAlignUp(grey.width, 128), false, nullptr, host.data());
    image.Download();
  }

  void Extract(Points& points) { ExtractSift(points, image, 5, 1.0, 3.0F); }

  std::vector<float> host;
  CudaImage image;
};

int Samples(Run& run) {
  const bool on_gpu = run.context().device() == Device::kCuda;
  SetSiftCpuOnly(!on_gpu);
  return on_gpu ? 51 : 3;
}

void TimeExtract(Run& run, const std::string& scene, Size size, bool host) {
  const int samples = Samples(run);
  Levels levels(Frame(scene, size));
  Points points(65536, host);
  run.TimeOnHost([&](int) { levels.Extract(points); }, samples);
  run.counters["features"] = points.numPts;
}

/// Queries whose partner, score or ambiguity is off by more than the rounding of floats.
int CountWrong(const std::vector<SiftPoint>& queries, const std::vector<SiftPoint>& candidates) {
  const auto dot = [](const SiftPoint& a, const SiftPoint& b) {
    std::array<double, 8> sums{};
    for (int k = 0; k < 128; k += 8) {
      for (int j = 0; j < 8; ++j) sums[j] += double{a.data[k + j]} * b.data[k + j];
    }
    return sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
  };
  std::atomic<int> wrong = 0;
  ForEach(static_cast<int>(queries.size()), [&](int i) {
    const SiftPoint& query = queries[i];
    double best = 0;
    double second = 0;
    for (const SiftPoint& candidate : candidates) {
      const double product = dot(query, candidate);
      second = std::max(second, std::min(best, product));
      best = std::max(best, product);
    }
    const bool right = query.match >= 0 && dot(query, candidates[query.match]) > best - 1e-6 &&
                       std::abs(query.score - best) < 1e-6 &&
                       std::abs(query.ambiguity - second / (best + 1e-6)) < 2e-6;
    if (!right) ++wrong;
  });
  return wrong;
}

struct Pair {
  explicit Pair(bool host) : first(8192, host), second(8192, host) {
    static const HostImage moved = Moved(Frame("dense", kUltraHd), kPairMotion, 2);
    Levels(Frame("dense", kUltraHd)).Extract(first);
    Levels(moved).Extract(second);
  }

  Points first;
  Points second;
};

void TimeMatch(Run& run, bool host) {
  const int samples = Samples(run);
  Pair pair(host);
  run.TimeOnHost([&](int) { MatchSiftData(pair.first, pair.second); }, samples);
  run.counters["features"] = std::min(pair.first.numPts, pair.second.numPts);
  run.counters["mismatches"] =
      CountWrong(pair.first.Download(run.context()), pair.second.Download(run.context()));
}

void TimeHomography(Run& run) {
  const int samples = Samples(run);
  Pair pair(false);
  MatchSiftData(pair.first, pair.second);
  std::array<float, 9> matrix{};
  int inliers = 0;
  run.TimeOnHost([&](int) { FindHomography(pair.first, matrix.data(), &inliers); }, samples);
  run.counters["inliers"] = inliers;
}

void AddCases() {
  for (const std::string scene : {"dense", "sparse"}) {
    for (const Size size : {Size{640, 480}, kFullHd, kUltraHd}) {
      AddCase(fmt::format("gpu/cudasift_extract/{}/{}x{}", scene, size.width, size.height),
              Device::kCuda, [=](Run& run) { TimeExtract(run, scene, size, false); });
    }
  }
  AddCase("gpu/cudasift_extract_to_host/dense/1920x1080", Device::kCuda,
          [](Run& run) { TimeExtract(run, "dense", kFullHd, true); });
  AddCase("gpu/cudasift_match/8192", Device::kCuda, [](Run& run) { TimeMatch(run, false); });
  AddCase("gpu/cudasift_match_to_host/8192", Device::kCuda, [](Run& run) { TimeMatch(run, true); });
  AddCase("gpu/cudasift_homography/8192", Device::kCuda, TimeHomography);
  AddCase("cpu/cudasift_extract/dense/1920x1080", Device::kCpu,
          [](Run& run) { TimeExtract(run, "dense", kFullHd, false); });
  AddCase("cpu/cudasift_match/8192", Device::kCpu, [](Run& run) { TimeMatch(run, false); });
}

const Cases kCases(AddCases);

}  // namespace
}  // namespace rayweld::bench
