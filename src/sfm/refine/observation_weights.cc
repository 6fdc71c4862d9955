#include "sfm/refine/observation_weights.h"

#include <algorithm>
#include <cmath>

#include "math/lens_kinds.h"
#include "math/rank.h"
#include "sfm/refine/self_calibration.h"
#include "sfm/thresholds.h"

namespace rayweld {
namespace {

/// How many of some points each cell of each image sees.
class Crowds {
 public:
  Crowds(const MapperContext& mapper, const Scene& scene, std::span<const int> points)
      : matched_(mapper.matched), scene_(scene), counts_(scene.images()) {
    const auto emit = [&](int i, const auto& put) {
      for (const Observation& seen : scene.tracks[points[i]]) put(seen.view, seen.feature);
    };
    const Lists<int> features =
        SortIntoLists<int>(mapper.cpu(), static_cast<int>(points.size()), scene.images(), emit);
    mapper.cpu().ForEach(scene.images(), [&](int image) {
      if (!features[image].empty()) counts_[image].resize(Square(kCrowdCells));
      for (const int feature : features[image]) ++counts_[image][CellOf({image, feature})];
    });
  }

  int Around(const Observation& seen) const { return counts_[seen.view][CellOf(seen)]; }

 private:
  int CellOf(const Observation& seen) const {
    const Camera& camera = scene_.capture.cameras[scene_.CameraOf(seen.view)];
    const Vec2d at = matched_.Pixel(seen) *
                     (static_cast<double>(kCrowdCells) / std::max(camera.width, camera.height));
    const auto cell = [&](double x) { return std::clamp(static_cast<int>(x), 0, kCrowdCells - 1); };
    return cell(at[1]) * kCrowdCells + cell(at[0]);
  }

  const MatchedFeatures& matched_;
  const Scene& scene_;
  std::vector<std::vector<int>> counts_;
};

/// A caller's own keypoints may have none.
double ScaleOf(const MatchedFeatures& matched, const Observation& seen) {
  const float scale = matched.KeypointOf(seen).scale;
  return std::isnormal(scale) ? std::abs(scale) : 1;
}

double MedianScale(const MatchedFeatures& matched, const Scene& scene,
                   std::span<const int> points) {
  std::vector<double> scales;
  for (std::size_t i = 0; i < points.size(); i += points.size() / kNoiseSamples + 1) {
    for (const Observation& seen : scene.tracks[points[i]])
      scales.push_back(ScaleOf(matched, seen));
  }
  return Median(scales);
}

/// The squared distance of a pixel from the principal point, in half diagonals. A panorama has no
/// such point, and all of it counts as a photo does where it is trusted by half.
double SquaredRadius(const Camera& camera, const Vec2d& pixel) {
  if (IsPanorama(camera)) return Square(kTrustedRadius);
  return SquaredNorm(pixel - PrincipalPoint(camera)) /
         SquaredNorm(Vec2d{camera.width / 2.0, camera.height / 2.0});
}

}  // namespace

HostArray<ObservationWeight> WeighObservations(const MapperContext& mapper, const Scene& scene,
                                               std::span<const int> points, double noise_px) {
  if (points.empty()) return {};
  const MatchedFeatures& matched = mapper.matched;
  const double usual_scale = MedianScale(matched, scene, points);
  const Crowds crowds(mapper, scene, points);
  const HostArray<int> starts = OffsetsOf(mapper.cpu(), static_cast<int>(points.size()),
                                          [&](int i) { return scene.tracks[points[i]].size(); });
  HostArray<ObservationWeight> weights(starts.back());
  mapper.cpu().ForRanges(static_cast<int>(points.size()), 512, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      const auto track = scene.tracks[points[i]];
      const auto views = static_cast<double>(track.size());
      double squared_errors = 0;
      double variance = 0;
      double room = 0;
      for (const Observation& seen : track) {
        squared_errors += SquaredNorm(scene.ErrorOf(points[i], seen.view, matched.Pixel(seen)));
        variance +=
            std::lerp(1.0, Square(ScaleOf(matched, seen) / usual_scale), kScaledNoiseShare) / views;
        room += 1 / (crowds.Around(seen) * views);
      }
      const double precision = (kNoiseFreedoms + 2 * views - 3) /
                               (kNoiseFreedoms * variance + squared_errors / Square(noise_px));
      const double share = room * std::sqrt(views);
      for (int next = starts[i]; const Observation& seen : track) {
        const double outward =
            SquaredRadius(scene.capture.cameras[scene.CameraOf(seen.view)], matched.Pixel(seen));
        weights[next++] = {
            .precision = static_cast<float>(precision),
            .share = static_cast<float>(share / (1 + outward / Square(kTrustedRadius)))};
      }
    }
  });
  // The priors keep their weight against the observations.
  double shares = 0;
  for (const ObservationWeight& weight : weights) shares += weight.share;
  const auto mean = static_cast<float>(shares / static_cast<double>(weights.size()));
  ForEachLight(mapper.cpu(), starts.back(), [&](int i) { weights[i].share /= mean; });
  return weights;
}

}  // namespace rayweld
