#include "job/panoramas.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "image/orientation.h"
#include "image/sphere/panorama_pixels.h"
#include "rayweld/two_view.h"
#include "sfm/thresholds.h"

namespace rayweld {
namespace {

class SphereTrials {
 public:
  SphereTrials(Context& context, const HostKeypoints& keypoints, const HostMatches& matches,
               std::span<const PhotoNote> photos, std::uint64_t seed)
      : context_(context), keypoints_(keypoints), matches_(matches), photos_(photos), seed_(seed) {}

  /// Of some pairs, by rising number of matches. The weaker ones have the wider baselines, which
  /// tell lenses apart.
  bool FitSphereBetter(std::span<const int> pairs) const {
    const auto sum = [&](const auto& inliers_of) {
      int inliers = 0;
      const std::size_t count = std::min(pairs.size(), kLensTrialPairs);
      for (std::size_t i = 0; i < count; ++i) {
        const int pair = pairs[(2 * i + 1) * pairs.size() / (2 * count)];
        inliers += inliers_of(pair, Sample(pair));
      }
      return inliers;
    };
    const int on_sphere = sum([&](int pair, const auto& sample) { return Inliers(pair, sample); });
    const int on_plane = sum([&](int pair, const auto& sample) {
      return FindFundamental(context_, sample, Ransac(pair)).fit.inliers;
    });
    // A strip through a fisheye's picture is no pinhole's either.
    const auto beats_fisheye = [&](double view_deg) {
      return on_sphere > sum([&](int pair, const auto& sample) {
               return Inliers(pair, sample, Lens::kSimpleFisheye, Radians(view_deg));
             });
    };
    return on_sphere > kWideInlierGain * on_plane &&
           std::ranges::all_of(std::array{120.0, 150.0, 185.0, 225.0}, beats_fisheye);
  }

  bool FitsSphere(int pair) const {
    const Buffer<Correspondence> sample = Sample(pair);
    return Inliers(pair, sample) > kSphereInlierShare * static_cast<double>(sample.size());
  }

 private:
  Buffer<Correspondence> Sample(int pair) const {
    const auto pixel = [&](std::size_t image, int feature) {
      const PlainKeypoint& keypoint = keypoints_.slots[image * keypoints_.capacity + feature];
      return std::array{keypoint.x, keypoint.y};
    };
    const std::span<const Match> all = matches_.of(pair);
    std::vector<Correspondence> sample(std::min(all.size(), kLensTrialMatches));
    for (std::size_t i = 0; i < sample.size(); ++i) {
      const Match& match = all[i * all.size() / sample.size()];
      sample[i] = {pixel(matches_.pairs[pair].first, match.first),
                   pixel(matches_.pairs[pair].second, match.second)};
    }
    return ToDevice(context_, sample);
  }

  RansacOptions Ransac(int pair) const {
    const double unit = std::max(1.0, photos_[matches_.pairs[pair].first].width / kUsualSidePx);
    return {.max_error_px = static_cast<float>(kLensTrialErrorPx * unit),
            .max_trials = kPairTrials,
            .seed = seed_};
  }

  /// `view` is in radians across the width.
  int Inliers(int pair, const Buffer<Correspondence>& sample, Lens lens = Lens::kEquirectangular,
              double view = Radians(360)) const {
    const auto camera = [&](int image) {
      return CentredCamera(lens, photos_[image].width, photos_[image].height,
                           photos_[image].width / view);
    };
    const auto [first, second] = matches_.pairs[pair];
    return FindEssential(context_, sample, camera(first), camera(second), Ransac(pair)).fit.inliers;
  }

  Context& context_;
  const HostKeypoints& keypoints_;
  const HostMatches& matches_;
  std::span<const PhotoNote> photos_;
  std::uint64_t seed_;
};

bool MayBePanorama(const PhotoNote& photo) {
  const Orientation turn{photo.metadata.orientation};
  return !photo.metadata.is_panorama && HasPanoramaShape(photo.width, photo.height) &&
         !turn.mirrors() && !turn.transposes();
}

auto KindOf(const PhotoNote& photo) {
  return std::tuple(photo.metadata.make, photo.metadata.model, photo.width, photo.height);
}

}  // namespace

void RecognisePanoramasByMatches(Context& context, const HostKeypoints& keypoints,
                                 const HostMatches& matches, const PhotoOptions& options,
                                 std::span<PhotoNote> photos) {
  if (options.lens || !options.camera_parameters.empty() || options.calibration ||
      std::ranges::none_of(photos, MayBePanorama)) {
    return;
  }
  std::vector<int> pairs;
  for (int pair = 0; pair < std::ssize(matches.pairs); ++pair) {
    if (std::ssize(matches.of(pair)) >= kMinCalibrationInliers) pairs.push_back(pair);
  }
  std::ranges::stable_sort(pairs, {}, [&](int pair) { return matches.of(pair).size(); });

  std::map<decltype(KindOf(photos.front())), std::vector<int>> pairs_of_kind;
  std::map<int, int> best_pair_with_panorama;
  for (const int pair : pairs) {
    const auto [a, b] = matches.pairs[pair];
    if (MayBePanorama(photos[a]) && MayBePanorama(photos[b]) &&
        KindOf(photos[a]) == KindOf(photos[b])) {
      pairs_of_kind[KindOf(photos[a])].push_back(pair);
    }
    for (const auto& [own, other] : {std::pair(a, b), std::pair(b, a)}) {
      if (MayBePanorama(photos[own]) && photos[other].metadata.is_panorama)
        best_pair_with_panorama[own] = pair;
    }
  }
  const SphereTrials trials(context, keypoints, matches, photos, options.seed);
  std::erase_if(pairs_of_kind,
                [&](const auto& kind) { return !trials.FitSphereBetter(kind.second); });
  for (int i = 0; i < std::ssize(photos); ++i) {
    if (!MayBePanorama(photos[i])) continue;
    const auto best = best_pair_with_panorama.find(i);
    photos[i].metadata.is_panorama =
        pairs_of_kind.contains(KindOf(photos[i])) ||
        (best != best_pair_with_panorama.end() && trials.FitsSphere(best->second));
  }
}

}  // namespace rayweld
