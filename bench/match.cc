// Exact mutual nearest neighbours with the ratio test, among real descriptors on the device.
#include <fmt/core.h>

#include <algorithm>

#include "feature_inputs.h"

namespace rayweld::bench {
namespace {

void TimeOnePair(Run& run, int count) {
  Context& context = run.context();
  const FeatureSet features = MovedPairFeatures(context, count);
  const std::vector<ImagePair> pairs = ExhaustivePairs(2);
  MatchSet set;
  run.TimeOnHost([&](int) { set = MatchPairs(context, features, pairs); },
                 context.device() == Device::kCuda ? 101 : 9);
  const int matches = ToHost(context, set.offsets)[1];
  run.counters["features"] = std::ranges::min(ToHost(context, features.counts));
  run.counters["matches"] = matches;
  run.counters["mismatches"] =
      CountMismatches(context, features, ToHost(context, set.matches.span().subspan(0, matches)));
}

/// All pairs of views that turn away from one another, as in a reconstruction.
void TimeAllPairs(Run& run, int views) {
  Context& context = run.context();
  SiftExtractor extractor(context, {.preset = SiftPreset::kFast});
  FeatureSet features = AllocateFeatures(context, views, extractor.options().max_features);
  for (int i = 0; i < views; ++i) {
    const Motion motion{.degrees = 9.0 * i, .scale = 2, .shift_x = 45.0 * (i - views / 2.0)};
    extractor.Extract(Moved(Frame("dense", kFullHd), motion).view(), features, i);
  }
  const std::vector<ImagePair> pairs = ExhaustivePairs(views);
  MatchSet set;
  run.TimeOnHost([&](int) { set = MatchPairs(context, features, pairs); }, 3);
  run.counters["features"] = std::ranges::min(ToHost(context, features.counts));
  run.counters["matches"] = ToHost(context, set.offsets).back();
  run.counters["us_per_pair"] = 1e6 * run.seconds / static_cast<double>(pairs.size());
}

void AddCases() {
  for (const int count : {2048, 8192, 32768}) {
    AddCase(fmt::format("gpu/match/{}", count), Device::kCuda,
            [=](Run& run) { TimeOnePair(run, count); });
  }
  AddCase("gpu/match_all/20x8192", Device::kCuda, [](Run& run) { TimeAllPairs(run, 20); });
  AddCase("cpu/match/8192", Device::kCpu, [](Run& run) { TimeOnePair(run, 8192); });
}

const Cases kCases(AddCases);

}  // namespace
}  // namespace rayweld::bench
