#include "georeference/similarity.h"

#include <Eigen/Eigenvalues>
#include <Eigen/SVD>
#include <algorithm>
#include <complex>

#include "base/require.h"
#include "math/factor.h"
#include "math/random.h"
#include "math/rank.h"
#include "rayweld/alignment.h"

namespace rayweld {
namespace {

/// With half of the pairs wrong, all samples hold a wrong one once in 10^14 fits.
constexpr int kSamples = 256;

std::vector<PointPair> DrawThree(std::span<const PointPair> pairs, Random& random) {
  std::vector<int> indices;
  std::vector<PointPair> sample;
  while (sample.size() < 3) {
    const int index = random.Below(static_cast<int>(pairs.size()));
    if (std::ranges::count(indices, index) > 0) continue;
    indices.push_back(index);
    sample.push_back(pairs[index]);
  }
  return sample;
}

/// In the plane, a similarity is a product and a sum of complex numbers.
std::optional<Similarity3d> FitLevel(std::span<const PointPair> pairs, const Vec3d& down) {
  const Vec3d across = AnyPerpendicular(down);
  const Mat3d level = Transpose(FromColumns(across, Cross(across, down), -down));
  PointPair mean;
  for (const auto& [from, to] : pairs) {
    mean.from += from / static_cast<double>(pairs.size());
    mean.to += to / static_cast<double>(pairs.size());
  }
  std::complex<double> product;
  double spread = 0;
  for (const auto& [from, to] : pairs) {
    const Vec3d a = level * (from - mean.from);
    product += std::complex(a[0], -a[1]) * std::complex(to[0] - mean.to[0], to[1] - mean.to[1]);
    spread += Square(a[0]) + Square(a[1]);
  }
  if (!(spread > 0) || !(std::abs(product) > 0)) return std::nullopt;
  Similarity3d fit{std::abs(product) / spread,
                   {RotationFromVector(Vec3d{0, 0, std::arg(product)}) * level}};
  fit.motion.translation = mean.to - fit * mean.from;
  return fit;
}

}  // namespace

std::optional<Similarity3d> FitLeastSquares(std::span<const PointPair> pairs) {
  if (pairs.empty()) return std::nullopt;
  PointPair mean;
  for (const auto& [from, to] : pairs) {
    mean.from += from / static_cast<double>(pairs.size());
    mean.to += to / static_cast<double>(pairs.size());
  }
  Mat3d covariance{};
  double spread = 0;
  for (const auto& [from, to] : pairs) {
    covariance += (to - mean.to) * Transpose(from - mean.from);
    spread += SquaredNorm(from - mean.from);
  }
  if (!std::isfinite(SquaredNorm(covariance))) return std::nullopt;
  using Matrix = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;
  const Eigen::JacobiSVD<Matrix> svd(Matrix(covariance.entries.data()),
                                     Eigen::ComputeFullU | Eigen::ComputeFullV);
  Matrix left = svd.matrixU();
  if (left.determinant() * svd.matrixV().determinant() < 0) left.col(2) *= -1;
  Similarity3d fit;
  Eigen::Map<Matrix>(fit.motion.rotation.entries.data()) = left * svd.matrixV().transpose();
  fit.scale = Dot(fit.motion.rotation, covariance) / spread;
  if (fit.scale <= 0 || !std::isfinite(fit.scale)) return std::nullopt;
  fit.motion.translation = mean.to - fit * mean.from;
  return fit;
}

std::optional<MedianFit> FitLeastMedian(std::span<const PointPair> pairs,
                                        const std::optional<Vec3d>& down) {
  constexpr int kRefits = 3;
  std::optional<MedianFit> best;
  std::vector<double> errors(pairs.size());
  const auto measure = [&](const Similarity3d& fit) {
    std::ranges::transform(pairs, errors.begin(), [&](const PointPair& pair) {
      return down ? HorizontalNorm(fit * pair.from - pair.to) : Norm(fit * pair.from - pair.to);
    });
    // The median, moved up because the sample itself fits almost exactly.
    return Ranked(errors, errors.size() / 2 + 1);
  };
  const auto consider = [&](std::span<const PointPair> sample) {
    const auto fit = down ? FitLevel(sample, *down) : FitLeastSquares(sample);
    if (!fit) return;
    const double typical = measure(*fit);
    if (!best || typical < best->typical_error) best = {*fit, typical};
  };
  Random random(0);
  for (int trial = 0; trial < kSamples; ++trial) consider(DrawThree(pairs, random));
  for (int refit = 0; best && refit < kRefits; ++refit) {
    const double limit = 2 * measure(best->similarity);
    std::vector<PointPair> near;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      if (errors[i] <= limit) near.push_back(pairs[i]);
    }
    consider(near);
  }
  return best;
}

std::optional<Similarity> FitSimilarity(std::span<const std::array<double, 3>> from,
                                        std::span<const std::array<double, 3>> to,
                                        double max_error) {
  constexpr int kTrials = 16 * kSamples;  // Enough for one right pair in eight.
  Require(from.size() == to.size(), "there are {} and {} points; pass them in pairs", from.size(),
          to.size());
  Require(max_error > 0, "max_error is {}; pass a positive distance", max_error);
  if (from.size() < 3) return std::nullopt;
  std::vector<PointPair> pairs(from.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) pairs[i] = {{from[i]}, {to[i]}};
  const auto inliers_of = [&](std::span<const PointPair> sample) {
    std::vector<PointPair> inliers;
    if (const auto fit = FitLeastSquares(sample)) {
      std::ranges::copy_if(pairs, std::back_inserter(inliers), [&](const PointPair& pair) {
        return Norm(*fit * pair.from - pair.to) <= max_error;
      });
    }
    return inliers;
  };
  std::vector<PointPair> best;
  Random random(0);
  for (int trial = 0; trial < kTrials && best.size() < pairs.size(); ++trial) {
    for (auto inliers = inliers_of(DrawThree(pairs, random)); inliers.size() > best.size();
         inliers = inliers_of(best)) {
      best = std::move(inliers);
    }
  }
  const auto fit = best.size() < 3 ? std::nullopt : FitLeastSquares(best);
  return fit ? std::optional(fit->ToPublic()) : std::nullopt;
}

std::vector<PointPair> Mirrored(std::span<const PointPair> pairs) {
  std::vector<PointPair> mirrored(pairs.begin(), pairs.end());
  for (PointPair& pair : mirrored) std::swap(pair.to[0], pair.to[1]);
  return mirrored;
}

Extents ExtentsOf(std::span<const Vec3d> points) {
  const auto count = static_cast<double>(points.size());
  Vec3d mean{};
  for (const Vec3d& point : points) mean += point / count;
  Mat3d scatter{};
  for (const Vec3d& point : points) scatter += (point - mean) * Transpose(point - mean) / count;
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
  const Eigen::Vector3d rising =
      solver.computeDirect(Eigen::Matrix3d(scatter.entries.data()), Eigen::EigenvaluesOnly)
          .eigenvalues();
  return {std::sqrt(std::max(0.0, rising[2])), std::sqrt(std::max(0.0, rising[0] + rising[1]))};
}

Vec3d MedianPoint(std::span<const Vec3d> points) {
  Vec3d median{};
  std::vector<double> values(points.size());
  for (int axis = 0; axis < 3; ++axis) {
    std::ranges::transform(points, values.begin(), [&](const Vec3d& point) { return point[axis]; });
    median[axis] = Median(values);
  }
  return median;
}

std::size_t MostCentral(std::span<const Vec3d> points) {
  const Vec3d median = MedianPoint(points);
  const auto distance = [&](const Vec3d& point) { return Norm(point - median); };
  return std::ranges::min_element(points, {}, distance) - points.begin();
}

}  // namespace rayweld
