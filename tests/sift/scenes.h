// Images with known content, and features on the host.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "rayweld/image.h"
#include "rayweld/matching.h"
#include "rayweld/sift.h"

namespace rayweld {

struct Blob {
  double x = 0;
  double y = 0;
  double sigma = 0;
  double height = 0;  ///< In grey levels.
};

struct Point {
  double x = 0;
  double y = 0;
};

/// A homography, row by row.
struct Warp {
  std::array<double, 9> h = {1, 0, 0, 0, 1, 0, 0, 0, 1};

  Point operator()(Point point) const;
};

/// A turn, from +x towards +y, and a change of scale about `centre`.
Warp Similarity(Point centre, double degrees, double scale);

/// The view of a plane turned about its vertical line through `centre`, from `distance` pixels.
Warp Tilt(Point centre, double degrees, double distance);

/// Blobs of many sizes that cover an image and some way beyond it.
std::vector<Blob> RandomBlobs(int width, int height, std::uint64_t seed = 1);

/// Gaussian blobs on mid-grey. Each pixel is computed afresh, so no view is a resampling of
/// another.
HostImage Render(const std::vector<Blob>& blobs, int width, int height,
                 const Warp& scene_from_image = {});

HostImage Texture(int width, int height, std::uint64_t seed = 1);

struct HostFeatures {
  std::vector<Keypoint> keypoints;
  std::vector<Descriptor> descriptors;
  bool capped = false;

  int size() const { return static_cast<int>(keypoints.size()); }
  /// Compares bytes.
  bool operator==(const HostFeatures& other) const;
};

HostFeatures Download(Context& context, const FeatureSet& features, int slot = 0);

/// The matches from the first of two slots to the second.
std::vector<Match> MatchSlots(Context& context, const FeatureSet& features);

}  // namespace rayweld
