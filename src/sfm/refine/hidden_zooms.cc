#include "sfm/refine/hidden_zooms.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "geometry/pnp.h"
#include "math/lens_kinds.h"
#include "sfm/thresholds.h"

namespace rayweld {
namespace {

/// For each placed image, a sample of the points that its features are matched to, among those
/// that two other images see.
std::vector<std::vector<Landmark>> MatchedLandmarks(const MapperContext& mapper,
                                                    const Scene& scene) {
  const MatchedFeatures& matched = mapper.matched;
  const HostArray<int> point_of = TrackOfEachFeature(mapper.cpu(), matched, scene.tracks);
  std::vector<std::vector<int>> pairs_of(scene.images());
  for (int pair = 0; pair < std::ssize(matched.pairs); ++pair) {
    const auto [first, second] = matched.pairs[pair];
    if (!scene.poses[first] || !scene.poses[second]) continue;
    pairs_of[first].push_back(pair);
    pairs_of[second].push_back(pair);
  }
  std::vector<std::vector<Landmark>> landmarks(scene.images());
  mapper.cpu().ForEach(scene.images(), [&](int image) {
    std::vector<int>& pairs = pairs_of[image];
    std::ranges::stable_sort(pairs, std::greater{},
                             [&](int pair) { return matched.MatchesOf(pair).size(); });
    pairs.resize(std::min<std::size_t>(pairs.size(), kFavouriteEdges));
    for (const int pair : pairs) {
      const auto [first, second] = matched.pairs[pair];
      const std::span<const Match> matches = matched.MatchesOf(pair);
      const std::size_t stride = matches.size() * kFavouriteEdges / kMaxPnpPoints + 1;
      for (std::size_t i = 0; i < matches.size(); i += stride) {
        Observation own{first, matches[i].first};
        Observation other{second, matches[i].second};
        if (image == second) std::swap(own, other);
        const int point = point_of[matched.Node(other)];
        if (point == kNoTrack) continue;
        const auto is_another = [&](const Observation& seen) { return seen.view != image; };
        if (std::ranges::count_if(scene.tracks[point], is_another) < 2) continue;
        landmarks[image].push_back({.point = scene.points[point], .pixel = matched.Pixel(own)});
      }
    }
  });
  return landmarks;
}

}  // namespace

std::vector<HiddenZoom> FindHiddenZooms(const MapperContext& mapper, const Scene& scene) {
  const std::vector<std::vector<Landmark>> landmarks = MatchedLandmarks(mapper, scene);
  const PnpOptions options{.max_error_px = kHiddenZoomErrorPx * mapper.matched.pixel_unit,
                           .find_zoom = true,
                           .seed = mapper.options.seed};
  std::vector<std::pair<double, int>> shares;  // Of its landmarks that fit, and the image.
  for (int image = 0; image < scene.images(); ++image) {
    if (std::ssize(landmarks[image]) < kMinPnpInliers) continue;
    if (IsPanorama(scene.capture.cameras[scene.CameraOf(image)])) continue;
    const Intrinsics<double> k = scene.IntrinsicsOf(image);
    const Rigid3d& pose = scene.poses[image].value();
    const auto fitting = std::ranges::count_if(landmarks[image], [&](const Landmark& landmark) {
      return Norm(Miss(k, pose * landmark.point, landmark.pixel)) < options.max_error_px;
    });
    shares.emplace_back(static_cast<double>(fitting) / static_cast<double>(landmarks[image].size()),
                        image);
  }
  if (shares.empty()) return {};

  std::ranges::sort(shares);
  const double usual = shares[shares.size() / 2].first;
  shares.resize(std::min(shares.size(), kMostMisfitImages));
  std::vector<HiddenZoom> zooms;
  for (const auto& [share, image] : shares) {
    if (share >= kMisfitImageShare * usual) break;
    const std::vector<Landmark>& seen = landmarks[image];
    const PnpResult fit = SolvePnp(mapper.cpu(), seen, scene.IntrinsicsOf(image), options);
    const double fitted = share * static_cast<double>(seen.size());
    if (fit.inliers > std::max<double>(kMinPnpInliers, kHiddenZoomGain * fitted) &&
        std::abs(std::log(fit.zoom)) > std::log(kLeastHiddenZoom)) {
      zooms.push_back({image, fit.zoom});
    }
  }
  return zooms;
}

}  // namespace rayweld
