#include "geometry/pnp.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "geometry/ransac.h"
#include "geometry/solvers/p3p.h"
#include "math/factor.h"
#include "math/random.h"

namespace rayweld {
namespace {

struct Candidate {
  PnpResult fit;
  double cost = std::numeric_limits<double>::infinity();
};

class PnpRansac {
 public:
  PnpRansac(std::span<const Landmark> landmarks, const Intrinsics<double>& intrinsics,
            const PnpOptions& options)
      : landmarks_(landmarks), intrinsics_(intrinsics), options_(options) {}

  /// RANSAC from one zoom.
  Candidate Search(double zoom, int max_trials) const {
    // A sample without outliers can still be a poor one, so a few are compared in any case.
    constexpr int kMinTrials = 24;
    constexpr float kConfidence = 0.999F;  // As for pairs of images.
    const auto count = static_cast<int>(landmarks_.size());
    Random random(options_.seed, count);
    Candidate best;
    for (int trial = 0; trial < max_trials; ++trial) {
      const float share = static_cast<float>(std::max(best.fit.inliers, 1)) / count;
      if (trial >= kMinTrials && trial >= TrialsNeeded(share, 3, kConfidence)) break;
      std::array<Vec3d, 3> points{};
      std::array<Vec3d, 3> rays{};
      for (int i = 0; i < 3; ++i) {
        const Landmark& landmark = landmarks_[random.Below(count)];
        points[i] = landmark.point;
        rays[i] = Unproject(Zoomed(zoom), landmark.pixel);
      }
      const auto poses = SolveP3p(points, rays);
      for (int i = 0; i < poses.count; ++i) {
        const Candidate tried =
            Score({.camera_from_world = poses.values[i], .zoom = zoom}, best.cost);
        if (tried.cost < best.cost) best = tried;
      }
    }
    return Refine(best);
  }

 private:
  Intrinsics<double> Zoomed(double zoom) const {
    Intrinsics<double> k = intrinsics_;
    k.fx *= zoom;
    k.fy *= zoom;
    return k;
  }

  /// Gives up once the cost reaches `to_beat`.
  Candidate Score(const PnpResult& fit, double to_beat) const {
    const Intrinsics<double> k = Zoomed(fit.zoom);
    const double limit = Square(options_.max_error_px);
    Candidate scored{.fit = {.camera_from_world = fit.camera_from_world, .zoom = fit.zoom},
                     .cost = 0};
    for (const auto& [point, pixel] : landmarks_) {
      const Vec3d local = fit.camera_from_world * point;
      const double squared = SquaredNorm(Miss(k, local, pixel));
      const bool is_inlier = Sees(k, local) && squared < limit;
      scored.fit.inliers += is_inlier ? 1 : 0;
      scored.cost += is_inlier ? squared : limit;
      if (scored.cost >= to_beat) break;
    }
    return scored;
  }

  /// Gauss-Newton on Geman and McClure's loss, which lets near misses pull.
  Candidate Refine(Candidate best) const {
    constexpr int kIterations = 12;  // Reweighting converges only linearly. Set by trial.
    PnpResult fit = best.fit;
    for (int iteration = 0; iteration < kIterations && best.fit.inliers > 3; ++iteration) {
      const Intrinsics<double> k = Zoomed(fit.zoom);
      Mat<double, 7, 7> normal{};
      Vec<double, 7> step{};
      for (const auto& [point, pixel] : landmarks_) {
        const Vec3d local = fit.camera_from_world * point;
        if (!Sees(k, local)) continue;
        const Vec2d error = Miss(k, local, pixel);
        const double weight = 1 / Square(1 + SquaredNorm(error) / Square(options_.max_error_px));
        const Mat<double, 2, 3> by_local = MissJacobian(k, local, pixel);
        const Vec2d by_zoom = options_.find_zoom ? Project(k, local) - Vec2d{k.cx, k.cy} : Vec2d{};
        for (int row = 0; row < 2; ++row) {
          const Vec3d shift = Row(by_local, row);
          const Vec3d turn = Cross(local, shift);
          const Vec<double, 7> j{turn[0],  turn[1],  turn[2],     shift[0],
                                 shift[1], shift[2], by_zoom[row]};
          normal += weight * j * Transpose(j);
          step -= weight * error[row] * j;
        }
      }
      normal(6, 6) += 1;  // Holds a zoom that is fixed, or that a plane leaves open.
      if (!SolvePositive(normal, step)) break;
      const Rigid3d move{.rotation = RotationFromVector(Vec3d{step[0], step[1], step[2]}),
                         .translation = {step[3], step[4], step[5]}};
      fit = {.camera_from_world = move * fit.camera_from_world,
             .zoom = fit.zoom * std::exp(step[6])};
      if (const Candidate tried = Score(fit, best.cost); tried.cost < best.cost) best = tried;
    }
    return best;
  }

  std::span<const Landmark> landmarks_;
  Intrinsics<double> intrinsics_;
  PnpOptions options_;
};

}  // namespace

PnpResult SolvePnp(Cpu& cpu, std::span<const Landmark> landmarks,
                   const Intrinsics<double>& intrinsics, const PnpOptions& options) {
  // With this many trials, a clean sample is 99.9% sure at one inlier in five, and at two in five.
  constexpr int kMaxTrials = 1000;
  constexpr int kMaxTrialsPerZoom = 100;
  if (landmarks.size() < 4) return {};  // Any three fit a pose.
  PnpOptions allowed = options;
  allowed.find_zoom &= intrinsics.projection != Projection::kEquirectangular;
  const PnpRansac ransac(landmarks, intrinsics, allowed);
  if (!allowed.find_zoom) return ransac.Search(1, kMaxTrials).fit;

  constexpr int kStepsPerDoubling = 3;  // So one start is within 12% of the focal length.
  constexpr int kSteps = 2 * kStepsPerDoubling;
  std::array<Candidate, 2 * kSteps + 2> starts;
  const auto search = [&](int i) {
    starts[i] = i == 0 ? ransac.Search(1, kMaxTrials)
                       : ransac.Search(std::exp2(1.0 * (i - 1 - kSteps) / kStepsPerDoubling),
                                       kMaxTrialsPerZoom);
  };
  cpu.ForEach(static_cast<int>(starts.size()), search);
  return std::ranges::min_element(starts, {}, &Candidate::cost)->fit;
}

}  // namespace rayweld
