// Whether the card's memory stays flat while frames of two sizes take turns.
#include <cuda_runtime_api.h>

#include "feature_inputs.h"

namespace rayweld::bench {
namespace {

double FreeMegabytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  Check(cudaMemGetInfo(&free, &total));
  return static_cast<double>(free) / 1e6;
}

void TimeAlternatingSizes(Run& run) {
  Context& context = run.context();
  const std::array frames{Frame("dense", {640, 480}).view(), Frame("sparse", {800, 450}).view()};
  SiftExtractor extractor(context, {.preset = SiftPreset::kFast, .max_features = 2048});
  FeatureSet features = AllocateFeatures(context, 2, extractor.options().max_features);
  const auto step = [&](int i) {
    extractor.Extract(frames[i % 2], features, i % 2);
    MatchPairs(context, features, ExhaustivePairs(2));
  };
  run.TimeOnHost(step);
  const double free_before = FreeMegabytes();
  run.TimeOnHost(step, 10'000);
  run.counters["growth_mb"] = free_before - FreeMegabytes();
}

void AddCases() { AddCase("gpu/sift_memory/10000", Device::kCuda, TimeAlternatingSizes); }

const Cases kCases(AddCases);

}  // namespace
}  // namespace rayweld::bench
