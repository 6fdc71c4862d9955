// The geometry of image pairs, by RANSAC with local optimisation.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "rayweld/buffer.h"
#include "rayweld/camera.h"
#include "rayweld/features.h"
#include "rayweld/matching.h"

namespace rayweld {

/// One scene point in two images, in pixels.
struct alignas(16) Correspondence {
  std::array<float, 2> first{};
  std::array<float, 2> second{};
};

enum class TwoViewModel : std::uint8_t {
  kHomography,   ///< second ~ H first. The last entry is 1.
  kFundamental,  ///< secondᵀ F first = 0, in pixels. Of unit norm.
  kEssential,    ///< The same on the planes z = 1, without distortion. E = [t]x R.
};

struct RansacOptions {
  /// Matches with a larger error are outliers: the transfer error in the second image for a
  /// homography, else the Sampson distance.
  float max_error_px = 4.0F;
  float confidence = 0.999F;  ///< Stop when a better model is this unlikely to exist.
  int max_trials = 4096;
  int min_inliers = 8;     ///< With fewer, no model is found.
  std::uint64_t seed = 0;  ///< Same seed and device, same answer.
};

struct TwoViewFit {
  int inliers = 0;                 ///< 0 if no model was found.
  std::array<double, 9> matrix{};  ///< Row-major.
  Pose second_from_first;          ///< For kEssential only. The translation has unit length.

  constexpr bool found() const { return inliers > 0; }
};

/// The geometry of every pair of a MatchSet, on the device.
struct ViewGraph {
  Buffer<TwoViewFit> fits;         ///< One for each pair.
  Buffer<std::uint8_t> is_inlier;  ///< One for each match.
};

struct VerifyOptions {
  TwoViewModel model = TwoViewModel::kFundamental;
  /// The camera of each image of the FeatureSet. kEssential needs them; the others ignore them.
  std::span<const Camera> cameras;
  RansacOptions ransac;
};

/// Fits a model to every pair at once. A pair's result does not depend on the other pairs.
ViewGraph VerifyPairs(Context& context, const FeatureSet& features, const MatchSet& matches,
                      const VerifyOptions& options = {});

struct TwoViewResult {
  TwoViewFit fit;
  Buffer<std::uint8_t> is_inlier;  ///< One for each correspondence.
};

/// These fit one pair, and wait for the result. Too few or degenerate correspondences, such as
/// collinear ones for a homography, give a fit that is not found().
TwoViewResult FindHomography(Context& context, Span<const Correspondence> correspondences,
                             const RansacOptions& options = {});
TwoViewResult FindFundamental(Context& context, Span<const Correspondence> correspondences,
                              const RansacOptions& options = {});
TwoViewResult FindEssential(Context& context, Span<const Correspondence> correspondences,
                            const Camera& first, const Camera& second,
                            const RansacOptions& options = {});

}  // namespace rayweld
