#include "sfm/view_graph/wide_lenses.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <tuple>

#include "math/lens_kinds.h"
#include "math/rank.h"

namespace rayweld {
namespace {

/// The value of the first coefficient that makes a pinhole nearly an ideal fisheye, if the lens is
/// of a kind that spans both. For FOV that is exact, at 2 atan(1/2).
std::optional<double> FisheyeCoefficient(Lens lens) {
  switch (ModelOf(lens).projection) {
    case Projection::kFieldOfView:
      return 0.9273;
    case Projection::kDivision:
      return -1.0 / 3;
    case Projection::kEnhancedUnified:
      return 2.0 / 3;
    default:
      return std::nullopt;
  }
}

bool HasOpenShape(const Camera& camera, const MapperOptions& options) {
  const int first = Describe(camera.lens).focal_count + 2;
  return FisheyeCoefficient(camera.lens) && options.refine_distortion &&
         camera.parameters[first] == CentredCamera(camera.lens, 1, 1, 1).parameters[first];
}

struct Candidate {
  std::optional<double> log_focal;  ///< Of longer sides.
  std::optional<double> shape;      ///< From 0 for a pinhole to 1 for a fisheye.

  Camera AppliedTo(Camera camera) const {
    const int focal_count = Describe(camera.lens).focal_count;
    if (log_focal) {
      std::fill_n(camera.parameters.begin(), focal_count,
                  std::exp(*log_focal) * std::max(camera.width, camera.height));
    }
    if (shape)
      camera.parameters[focal_count + 2] = *shape * FisheyeCoefficient(camera.lens).value();
    return camera;
  }
};

/// Whether the features of some images of one size fill a disc, and leave the corners empty.
bool FillDisc(const MatchedFeatures& matched, std::span<const int> images, const Camera& camera) {
  constexpr double kTurn = 2 * std::numbers::pi;
  const Vec2d half{camera.width / 2.0, camera.height / 2.0};
  std::vector<Vec2d> offsets;
  for (std::size_t i = 0; i < images.size(); i += images.size() / kDiscImages + 1) {
    // The strongest come first. The others may be the noise of the surround.
    for (int feature = 0; feature < matched.counts[images[i]] / 4; ++feature) {
      offsets.push_back(matched.Pixel({images[i], feature}) - half);
      if (SquaredNorm(offsets.back()) > Square(kMaxDiscRadius) * SquaredNorm(half)) return false;
    }
  }
  std::vector<double> reaches(kDiscSectors);
  for (const Vec2d& offset : offsets) {
    const double turns = std::atan2(offset[1], offset[0]) / kTurn + 1;
    double& reach = reaches[std::lround(turns * kDiscSectors) % kDiscSectors];
    reach = std::max(reach, Norm(offset));
  }
  const double radius = std::ranges::max(reaches);
  int filled = 0;
  for (int sector = 0; sector < kDiscSectors; ++sector) {
    const double angle = kTurn * sector / kDiscSectors;
    const double to_edge =
        1 / std::max(std::abs(std::cos(angle)) / half[0], std::abs(std::sin(angle)) / half[1]);
    filled += reaches[sector] > kDiscRimShare * std::min(radius, to_edge) ? 1 : 0;
  }
  return radius > kDiscRimShare * std::min(half[0], half[1]) && filled >= kMinFilledSectors;
}

/// Some matches of a few of the pairs, from the weakest to the strongest.
HostMatches SampleMatches(Cpu& cpu, const MatchedFeatures& matched, std::vector<int> pairs) {
  std::ranges::stable_sort(pairs, {}, [&](int pair) { return matched.MatchesOf(pair).size(); });
  std::vector<ImagePair> chosen(std::min(pairs.size(), kLensTrialPairs));
  std::vector<std::vector<Match>> lists(chosen.size());
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const int pair = pairs[(2 * i + 1) * pairs.size() / (2 * chosen.size())];
    const std::span<const Match> all = matched.MatchesOf(pair);
    chosen[i] = matched.pairs[pair];
    const std::size_t count = std::min(all.size(), kLensTrialMatches);
    for (std::size_t j = 0; j < count; ++j) lists[i].push_back(all[j * all.size() / count]);
  }
  return PackMatches(cpu, std::move(chosen), lists);
}

/// The pairs with enough matches whose images both have one of these cameras, which are sorted.
std::vector<int> PairsWithin(const MatchedFeatures& matched, const Capture& capture,
                             const std::vector<int>& cameras) {
  const auto is_within = [&](int image) {
    return std::ranges::binary_search(cameras, capture.images[image].camera);
  };
  std::vector<int> pairs;
  for (int pair = 0; pair < std::ssize(matched.pairs); ++pair) {
    if (is_within(matched.pairs[pair].first) && is_within(matched.pairs[pair].second) &&
        std::ssize(matched.MatchesOf(pair)) >= kMinCalibrationInliers) {
      pairs.push_back(pair);
    }
  }
  return pairs;
}

RansacOptions TrialRansac(const DeviceMatches& sample) {
  RansacOptions ransac = sample.ransac();
  ransac.max_error_px = static_cast<float>(kLensTrialErrorPx * sample.host().pixel_unit);
  ransac.max_trials = kLensTrialRansacTrials;
  return ransac;
}

/// One lens for some cameras of one kind.
class LensSearch {
 public:
  LensSearch(const DeviceMatches& sample, const Capture& capture, const Candidate& start)
      : sample_(sample), capture_(capture), best_(start) {
    for (const MapperImage& image : capture.images)
      cameras_.push_back(capture.cameras[image.camera]);
  }

  /// About the inliers of the best candidate.
  double score() const { return best_score_; }

  Candidate Run() {
    const Candidate start = best_;
    const double low = std::log(kShortestWideFocal);
    const double step = (std::log(kLongestWideFocal) - low) / kWideFocalSteps;
    for (const double shape : std::span(kLensShapes).first(start.shape ? kLensShapes.size() : 1)) {
      for (int i = 0; i <= (start.log_focal ? kWideFocalSteps : 0); ++i) {
        Try({start.log_focal ? std::optional(low + i * step) : std::nullopt,
             start.shape ? std::optional(shape) : std::nullopt});
      }
    }
    const Candidate rough = best_;
    for (const double part : {-2.0 / 3, -1.0 / 3, 1.0 / 3, 2.0 / 3}) {
      if (rough.log_focal) Try({*rough.log_focal + part * step, rough.shape});
    }
    return best_;
  }

 private:
  void Try(const Candidate& candidate) {
    for (const auto [first, second] : sample_.host().pairs) {
      for (const int image : {first, second})
        cameras_[image] = candidate.AppliedTo(capture_.cameras[capture_.images[image].camera]);
    }
    const VerifyOptions options{
        .model = TwoViewModel::kEssential, .cameras = cameras_, .ransac = TrialRansac(sample_)};
    double score = 0;
    for (const TwoViewFit& fit : sample_.Verify(options).fits) score += fit.inliers;
    if (candidate.log_focal)
      score *= 1 - kUsualWideFocalPull * Square(*candidate.log_focal - std::log(kUsualWideFocal));
    if (score <= best_score_) return;
    best_score_ = score;
    best_ = candidate;
  }

  const DeviceMatches& sample_;
  const Capture& capture_;
  std::vector<Camera> cameras_;  ///< For each image.
  Candidate best_;
  double best_score_ = 0;
};

/// A circular fisheye is so far from a pinhole that no scene would form for the lens trials.
void RecogniseCircularFisheyes(Cpu& cpu, const DeviceMatches& on_device, Capture& capture) {
  const MatchedFeatures& matched = on_device.host();
  std::vector<std::vector<int>> images_of(capture.cameras.size());
  for (int image = 0; image < matched.images(); ++image)
    images_of[capture.images[image].camera].push_back(image);
  for (int index = 0; index < std::ssize(capture.cameras); ++index) {
    const Camera plain = capture.cameras[index];
    if (plain.lens != Lens::kSimpleRadial || std::ssize(images_of[index]) < kMinImagesForTrials ||
        !FillDisc(matched, images_of[index], plain)) {
      continue;
    }
    const HostMatches matches = SampleMatches(cpu, matched, PairsWithin(matched, capture, {index}));
    if (matches.pairs.empty()) continue;
    const DeviceMatches sample(on_device, matches);
    int as_pinhole = 0;
    for (const TwoViewFit& fit : sample.Verify({.ransac = TrialRansac(sample)}).fits)
      as_pinhole += fit.inliers;

    Camera& camera = capture.cameras[index];
    camera = CentredCamera(Lens::kOpenCvFisheye, plain.width, plain.height, plain.parameters[0]);
    camera.id = plain.id;
    camera.readout_s = plain.readout_s;
    LensSearch search(sample, capture, {.log_focal = std::log(kUsualWideFocal)});
    const Candidate best = search.Run();
    camera = search.score() > kWideInlierGain * as_pinhole ? best.AppliedTo(camera) : plain;
  }
}

}  // namespace

void CalibrateWideLenses(Cpu& cpu, const DeviceMatches& on_device, const MapperOptions& options,
                         Capture& capture) {
  std::map<std::tuple<Lens, int, int, bool, bool>, std::vector<int>> kinds;
  for (int index = 0; index < std::ssize(capture.cameras); ++index) {
    const Camera& camera = capture.cameras[index];
    const bool has_open_shape = HasOpenShape(camera, options);
    if (!IsWide(camera.lens) || IsPanorama(camera) || (camera.has_focal_prior && !has_open_shape))
      continue;
    kinds[{camera.lens, camera.width, camera.height, camera.has_focal_prior, has_open_shape}]
        .push_back(index);
  }
  const MatchedFeatures& matched = on_device.host();
  for (const auto& [kind, cameras] : kinds) {
    const Camera& first = capture.cameras[cameras.front()];
    Candidate best;
    if (!first.has_focal_prior) best.log_focal = std::log(kUsualWideFocal);
    if (HasOpenShape(first, options)) best.shape = kLensShapes.front();
    const HostMatches sample = SampleMatches(cpu, matched, PairsWithin(matched, capture, cameras));
    if (!sample.pairs.empty())
      best = LensSearch(DeviceMatches(on_device, sample), capture, best).Run();
    for (const int index : cameras) capture.cameras[index] = best.AppliedTo(capture.cameras[index]);
  }
  if (options.choose_lenses) RecogniseCircularFisheyes(cpu, on_device, capture);
}

}  // namespace rayweld
