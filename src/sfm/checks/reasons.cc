#include "sfm/checks/reasons.h"

#include <fmt/core.h>

#include <algorithm>

#include "math/lens_kinds.h"
#include "sfm/thresholds.h"

namespace rayweld {
namespace {

/// The homography of every pair, with a limit wide enough to forgive a lens's distortion.
std::vector<TwoViewFit> FitHomographies(const DeviceMatches& on_device) {
  VerifyOptions options{.model = TwoViewModel::kHomography, .ransac = on_device.ransac()};
  options.ransac.max_error_px *= kHomographyErrorFactor;
  options.ransac.max_trials = kHomographyTrials;
  return on_device.Verify(options).fits;
}

/// The matches that an edge's rotation alone explains. On the sphere that is no homography.
int CountTurnedMatches(const MapperContext& mapper, const Edge& edge, const Camera& first,
                       const Camera& second) {
  const Intrinsics<double> from = ToIntrinsics(first);
  const Intrinsics<double> to = ToIntrinsics(second);
  const double limit_px = mapper.on_device.ransac().max_error_px * kHomographyErrorFactor;
  const auto is_turned = [&](const Match& match) {
    const Vec3d bearing = Unproject(from, mapper.matched.Pixel({edge.first, match.first}));
    return Norm(Miss(to, edge.second_from_first.rotation * bearing,
                     mapper.matched.Pixel({edge.second, match.second}))) < limit_px;
  };
  return static_cast<int>(std::ranges::count_if(mapper.matched.MatchesOf(edge.pair), is_turned));
}

}  // namespace

std::vector<LeftOut> ExplainLeftOut(const MapperContext& mapper, const Capture& capture,
                                    const HostViewGraph& graph,
                                    const std::vector<bool>& is_placed) {
  // For each image, the inliers of its edges, and how many of them a homography explains.
  std::vector<double> inliers(is_placed.size());
  std::vector<double> flat_inliers(is_placed.size());
  std::vector<TwoViewFit> homographies;
  for (const Edge& edge : graph.edges) {
    if (is_placed[edge.first] && is_placed[edge.second]) continue;
    if (homographies.empty()) homographies = FitHomographies(mapper.on_device);
    const Camera& first = capture.cameras[capture.images[edge.first].camera];
    const Camera& second = capture.cameras[capture.images[edge.second].camera];
    const int flat = IsPanorama(first) || IsPanorama(second)
                         ? CountTurnedMatches(mapper, edge, first, second)
                         : homographies[edge.pair].inliers;
    for (const int image : {edge.first, edge.second}) {
      inliers[image] += edge.inliers;
      flat_inliers[image] += std::min(edge.inliers, flat);
    }
  }

  const auto explain = [&](int image) {
    const std::string& name = capture.images[image].name;
    if (const int features = mapper.matched.counts[image]; features < kFewFeatures) {
      return LeaveOut(
          name, Cause::kTooLittleTexture,
          fmt::format("it has {} features; take sharp photos of detailed surfaces", features));
    }
    if (inliers[image] == 0) {
      return LeaveOut(name, Cause::kNoOverlap, "it matches no other photo; add photos in between");
    }
    const bool is_pan =
        inliers[image] >= kFewFeatures && flat_inliers[image] >= kPlanarShare * inliers[image];
    return LeaveOut(name, Cause::kInconsistent,
                    is_pan
                        ? "it has no parallax to the photos that it matches, as in a pure pan; "
                          "do not rotate on the spot, but take a step sideways between photos"
                        : "it matches other photos, but too few 3D points fix its position; move "
                          "sideways between photos, and have each surface in three of them");
  };
  std::vector<LeftOut> left_out;
  for (int image = 0; image < std::ssize(is_placed); ++image) {
    if (!is_placed[image]) left_out.push_back(explain(image));
  }
  return left_out;
}

}  // namespace rayweld
