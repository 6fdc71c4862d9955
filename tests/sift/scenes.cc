#include "sift/scenes.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "math/random.h"

namespace rayweld {

Point Warp::operator()(Point point) const {
  const double w = h[6] * point.x + h[7] * point.y + h[8];
  return {.x = (h[0] * point.x + h[1] * point.y + h[2]) / w,
          .y = (h[3] * point.x + h[4] * point.y + h[5]) / w};
}

Warp Similarity(Point centre, double degrees, double scale) {
  const double c = scale * std::cos(degrees * std::numbers::pi / 180);
  const double s = scale * std::sin(degrees * std::numbers::pi / 180);
  return {{c, -s, centre.x - c * centre.x + s * centre.y, s, c,
           centre.y - s * centre.x - c * centre.y, 0, 0, 1}};
}

Warp Tilt(Point centre, double degrees, double distance) {
  // About the centre, (x, y) shows the point (x / cos, y) / (1 - x tan / distance).
  const double a = 1 / std::cos(degrees * std::numbers::pi / 180);
  const double p = -std::tan(degrees * std::numbers::pi / 180) / distance;
  const double w = 1 - p * centre.x;
  return {{a + p * centre.x, 0, (w - a) * centre.x, p * centre.y, 1, (w - 1) * centre.y, p, 0, w}};
}

std::vector<Blob> RandomBlobs(int width, int height, std::uint64_t seed) {
  Random random(seed);
  std::vector<Blob> blobs(width * height / 10);
  for (Blob& blob : blobs) {
    // As in photos, each doubling of size has a quarter as many.
    blob = {.x = random.Uniform(-0.3, 1.3) * width,
            .y = random.Uniform(-0.3, 1.3) * height,
            .sigma = 1.2 / std::sqrt(random.Uniform(0.01, 1)),
            .height = random.Uniform(-45, 45)};
  }
  return blobs;
}

HostImage Render(const std::vector<Blob>& blobs, int width, int height,
                 const Warp& scene_from_image) {
  // Each square of the scene lists the blobs that reach it. The outermost squares are endless.
  constexpr int kSide = 8;
  const int columns = 2 * width / kSide + 1;
  const int rows = 2 * height / kSide + 1;
  const auto column = [&](double x) {
    return std::clamp(static_cast<int>((x + 0.5 * width) / kSide), 0, columns - 1);
  };
  const auto row = [&](double y) {
    return std::clamp(static_cast<int>((y + 0.5 * height) / kSide), 0, rows - 1);
  };
  std::vector<std::vector<Blob>> squares(static_cast<std::size_t>(columns) * rows);
  for (const Blob& blob : blobs) {
    const double reach = 4 * blob.sigma;
    for (int j = row(blob.y - reach); j <= row(blob.y + reach); ++j) {
      for (int i = column(blob.x - reach); i <= column(blob.x + reach); ++i) {
        squares[j * columns + i].push_back(blob);
      }
    }
  }
  HostImage image{.width = width, .height = height};
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const Point at = scene_from_image({.x = 1.0 * x, .y = 1.0 * y});
      double level = 128;
      for (const Blob& blob : squares[row(at.y) * columns + column(at.x)]) {
        level += blob.height * std::exp(-(Square(at.x - blob.x) + Square(at.y - blob.y)) /
                                        (2 * Square(blob.sigma)));
      }
      image.bytes.push_back(static_cast<std::uint8_t>(std::lround(std::clamp(level, 0.0, 255.0))));
    }
  }
  return image;
}

HostImage Texture(int width, int height, std::uint64_t seed) {
  return Render(RandomBlobs(width, height, seed), width, height);
}

bool HostFeatures::operator==(const HostFeatures& other) const {
  const auto same = [](const auto& a, const auto& b) {
    return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
  };
  return same(keypoints, other.keypoints) && same(descriptors, other.descriptors) &&
         capped == other.capped;
}

HostFeatures Download(Context& context, const FeatureSet& features, int slot) {
  const int count = ToHost(context, features.counts)[slot];
  const std::int64_t first = std::int64_t{slot} * features.capacity;
  return {.keypoints = ToHost(context, features.keypoints.span().subspan(first, count)),
          .descriptors = ToHost(context, features.descriptors.span().subspan(first, count)),
          .capped = ToHost(context, features.capped)[slot] != 0};
}

std::vector<Match> MatchSlots(Context& context, const FeatureSet& features) {
  const MatchSet set = MatchPairs(context, features, ExhaustivePairs(2));
  return ToHost(context, set.matches.span().subspan(0, ToHost(context, set.offsets)[1]));
}

}  // namespace rayweld
