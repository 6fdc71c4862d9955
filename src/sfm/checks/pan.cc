#include "sfm/checks/pan.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "math/factor.h"
#include "math/lens_kinds.h"
#include "math/rank.h"
#include "sfm/thresholds.h"

namespace rayweld {
namespace {

/// A further turn, the logarithm of a factor for the focal lengths, and the first distortion term.
using Turn = Vec<double, 5>;

/// The points that two images share, to be explained without a step between them.
class TurnedPair {
 public:
  /// `points` are those of the first image.
  TurnedPair(const MatchedFeatures& matched, const Scene& scene, int first, int second,
             std::span<const int> points)
      : first_(scene.Placed(first)),
        second_(scene.Placed(second)),
        rotation_(second_.camera_from_world.rotation *
                  Transpose(first_.camera_from_world.rotation)) {
    std::vector<std::array<Vec2d, 2>> shared;
    for (const int point : points) {
      const auto track = scene.tracks[point];
      const auto a = std::ranges::find(track, first, &Observation::view);
      const auto b = std::ranges::find(track, second, &Observation::view);
      if (b != track.end()) shared.push_back({matched.Pixel(*a), matched.Pixel(*b)});
    }
    const auto count = static_cast<int>(shared.size());
    for (int i = 0; i < count; i += DivideUp(count, kPanPoints)) pixels_.push_back(shared[i]);
  }

  /// The least median error that Gauss-Newton reaches from a focal length.
  double FitFrom(double log_zoom, double max_log_zoom) const {
    constexpr double kDelta = 1e-6;  // For differences: far above rounding, far below a pixel.
    Turn turn{0, 0, 0, log_zoom, 0};
    double best = std::numeric_limits<double>::infinity();
    for (int iteration = 0; iteration < kPanIterations; ++iteration) {
      const std::vector<Vec2d> errors = Errors(turn);
      std::vector<double> lengths;
      std::ranges::transform(errors, std::back_inserter(lengths), [](auto e) { return Norm(e); });
      if (!std::ranges::all_of(lengths, [](double e) { return std::isfinite(e); })) break;
      const double median = Median(lengths);
      best = std::min(best, median);

      std::vector<Mat<double, 2, 5>> jacobians(errors.size());
      for (int k = 0; k < (iteration < kPanRotationIterations ? 3 : 5); ++k) {
        const std::vector<Vec2d> moved = Errors(turn + kDelta * Column(Identity<double, 5>(), k));
        for (std::size_t i = 0; i < errors.size(); ++i) {
          for (int row = 0; row < 2; ++row)
            jacobians[i](row, k) = (moved[i] - errors[i])[row] / kDelta;
        }
      }
      Mat<double, 5, 5> normal = Identity<double, 5>() * Square(median);
      Turn step{};
      for (std::size_t i = 0; i < errors.size(); ++i) {
        normal += Transpose(jacobians[i]) * jacobians[i];
        step -= Transpose(jacobians[i]) * errors[i];
      }
      if (!SolvePositive(normal, step)) break;
      turn += step;
      turn[3] = std::clamp(turn[3], -max_log_zoom, max_log_zoom);
      turn[4] = std::clamp(turn[4], kLeastPanDistortion, kMostPanDistortion);
    }
    return best;
  }

 private:
  std::vector<Vec2d> Errors(const Turn& turn) const {
    const auto changed = [&](Intrinsics<double> k) {
      if (k.projection == Projection::kEquirectangular) return k;
      k.fx *= std::exp(turn[3]);
      k.fy *= std::exp(turn[3]);
      // The first coefficient of the other lenses gives them their kind, so it only shifts.
      if (IsCommon(k.projection)) k.distortion = {};
      k.distortion[0] += turn[4];
      return k;
    };
    const Intrinsics<double> a = changed(first_.intrinsics);
    const Intrinsics<double> b = changed(second_.intrinsics);
    const Mat3d rotation = RotationFromVector(Vec3d{turn[0], turn[1], turn[2]}) * rotation_;
    std::vector<Vec2d> errors;
    errors.reserve(pixels_.size());
    for (const auto& [from, to] : pixels_) {
      errors.push_back(Miss(b, rotation * Unproject(a, from), to));
    }
    return errors;
  }

  PlacedCamera first_;
  PlacedCamera second_;
  Mat3d rotation_;
  std::vector<std::array<Vec2d, 2>> pixels_;
};

/// The image with which one has the most parallax, summed over their points.
int BestPartner(const Scene& scene, int image, std::span<const int> points) {
  std::vector<double> parallax(scene.images());
  const auto ray = [&](int point, int view) {
    return Normalized(scene.points[point] - Centre(scene.poses[view].value()));
  };
  for (const int point : points) {
    const auto track = scene.tracks[point];
    const Vec3d own = ray(point, image);
    for (const Observation& seen : track) parallax[seen.view] += Norm(own - ray(point, seen.view));
  }
  return static_cast<int>(std::ranges::max_element(parallax) - parallax.begin());
}

}  // namespace

bool IsPan(const MapperContext& mapper, const Scene& scene) {
  const int placed = scene.CountPlaced();
  for (int image = 0, rank = 0; image < scene.images(); ++image) {
    if (!scene.poses[image] || rank++ % DivideUp(placed, kPanImages) != 0) continue;
    const Camera& camera = scene.capture.cameras[scene.CameraOf(image)];
    const Intrinsics<double> k = ToIntrinsics(camera);
    const Vec2d corner{k.cx / k.fx, k.cy / k.fy};
    const Vec2d distorted = k.ToImage(Project(k, Homogeneous(corner)));
    const bool is_unlikely =
        !IsPanorama(camera) && Norm(distorted) > (1 + kUnlikelyPincushion) * Norm(corner);
    const double limit =
        (is_unlikely ? kHandheldPanErrorPx : kPanErrorPx) * mapper.matched.pixel_unit;

    const double max_log_zoom =
        camera.has_focal_prior && !is_unlikely ? kMeasuredPanLogZoom : kFreePanLogZoom;
    const std::vector<int> points = IndicesWhere(mapper.cpu(), scene.tracks.size(), [&](int point) {
      return std::ranges::count(scene.tracks[point], image, &Observation::view) > 0;
    });
    const TurnedPair pair(mapper.matched, scene, image, BestPartner(scene, image, points), points);
    const double error =
        std::min(pair.FitFrom(0, max_log_zoom), pair.FitFrom(kSecondPanLogZoom, max_log_zoom));
    if (error > limit) return false;
  }
  return placed > 0;
}

}  // namespace rayweld
