#include "georeference/control/blunders.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "math/factor.h"

namespace rayweld {
namespace {

/// No mark is better than this many pixels, and an error of under so many is never a blunder.
constexpr double kLeastNoisePx = 0.5;
constexpr double kNeverWrongPx = 5;
/// The height of a dome at the points' RMS radius, as a share of that: a deviation.
constexpr double kDomeShare = 0.02;

/// A similarity, and a ridge regression of the vertical errors on a plane and a dome.
class DomedFit {
 public:
  static std::optional<DomedFit> Of(std::span<const PointPair> pairs, double pixel_m) {
    const std::optional<Similarity3d> similarity = FitLeastSquares(pairs);
    return similarity ? std::optional(DomedFit(pairs, *similarity, pixel_m)) : std::nullopt;
  }

  const ControlNoise& noise() const { return noise_; }

  /// The error of a pair that was not fitted, over the most that chance would explain.
  double Surprise(const PointPair& pair) const {
    const Vec3d error = noise_.similarity * pair.from - pair.to;
    const Vec<double, 4> terms = TermsAt(noise_.similarity * pair.from);
    const double across = noise_.horizontal * std::sqrt(1 + (1 + terms[3]) / count_);
    const double up = noise_.vertical * std::sqrt(1 + SquaredNorm(SolveLower(factor_, terms)));
    return std::max(HorizontalNorm(error) / std::max(never_wrong_, across * Limit(2 * count_ - 4)),
                    std::abs(error[2] - Dot(terms, surface_)) /
                        std::max(never_wrong_, up * Limit(freedom_ + 2)));
  }

 private:
  DomedFit(std::span<const PointPair> pairs, const Similarity3d& similarity, double pixel_m)
      : noise_{similarity},
        count_(static_cast<double>(pairs.size())),
        never_wrong_(kNeverWrongPx * pixel_m) {
    for (const PointPair& pair : pairs) middle_ += pair.to / count_;
    double across = 0;
    for (const auto& [from, to] : pairs) {
      radius_ += SquaredNorm(to - middle_) / count_;
      across += Square(HorizontalNorm(similarity * from - to));
    }
    radius_ = std::sqrt(radius_);
    const double least = kLeastNoisePx * pixel_m;
    noise_.horizontal = std::max(least, std::sqrt(across / (2 * count_ - 4)));

    // The slopes' weak ridge serves points on a wall, which have no extent across it.
    for (const int slope : {1, 2}) factor_(slope, slope) = 1e-4;
    factor_(3, 3) = Square(noise_.horizontal / (kDomeShare * radius_));
    for (const auto& [from, to] : pairs) {
      factor_ += TermsAt(to) * Transpose(TermsAt(to));
      surface_ += TermsAt(to) * (similarity * from - to)[2];
    }
    FactorCholesky(factor_);
    surface_ = SolveLowerTransposed(factor_, SolveLower(factor_, surface_));
    double up = 0;
    for (const auto& [from, to] : pairs) {
      const double error = (similarity * from - to)[2];
      up += Square(error - Dot(TermsAt(to), surface_));
      noise_.vertical_with_dome += Square(error) / count_;
      freedom_ += 1 - SquaredNorm(SolveLower(factor_, TermsAt(to)));
    }
    // With few points the heights show nothing, so the horizontal noise counts as one of them.
    noise_.vertical = std::max(least, std::sqrt((up + Square(noise_.horizontal)) / (freedom_ + 1)));
    noise_.vertical_with_dome = std::sqrt(noise_.vertical_with_dome);
  }

  Vec<double, 4> TermsAt(const Vec3d& point) const {
    const Vec3d d = (point - middle_) / radius_;
    return {1, d[0], d[1], Square(HorizontalNorm(d))};
  }

  /// What the length of a two-dimensional Student's t exceeds once in 1000 times.
  static double Limit(double freedom) {
    return std::sqrt(freedom * (std::pow(1000, 2 / freedom) - 1));
  }

  ControlNoise noise_;
  double count_;
  double never_wrong_;
  Vec3d middle_{};
  double radius_ = 0;
  Mat<double, 4, 4> factor_{};
  Vec<double, 4> surface_{};
  double freedom_ = 0;
};

std::vector<PointPair> PairsAt(std::span<const PointPair> pairs, std::span<const int> indices,
                               int except = -1) {
  std::vector<PointPair> chosen;
  for (const int index : indices) {
    if (index != except) chosen.push_back(pairs[index]);
  }
  return chosen;
}

/// With fewer pairs, the median error says nothing of the noise.
std::vector<int> WithoutGrossErrors(std::span<const PointPair> pairs, const MedianFit& robust,
                                    double pixel_m) {
  constexpr std::size_t kLeastPairs = 6;
  constexpr double kTypicalErrors = 10;
  std::vector<Vec3d> places;
  for (const PointPair& pair : pairs) places.push_back(robust.similarity * pair.from);
  const double dome = kDomeShare * ExtentsOf(places).length;
  const double limit = std::max(kTypicalErrors * robust.typical_error, kNeverWrongPx * pixel_m);
  std::vector<int> kept;
  for (int i = 0; i < std::ssize(pairs); ++i) {
    const Vec3d error = places[i] - pairs[i].to;
    if (pairs.size() < kLeastPairs || (HorizontalNorm(error) <= std::max(limit, dome / 2) &&
                                       std::abs(error[2]) <= std::max(limit, 4 * dome))) {
      kept.push_back(i);
    }
  }
  return kept;
}

}  // namespace

std::optional<ControlNoise> MeasureNoise(std::span<const PointPair> pairs, double pixel_m) {
  const std::optional<DomedFit> fit = DomedFit::Of(pairs, pixel_m);
  return fit ? std::optional(fit->noise()) : std::nullopt;
}

Blunders FindBlunders(std::span<const PointPair> pairs, const MedianFit& robust, double pixel_m) {
  constexpr std::size_t kSuspects = 8;  // Those with the largest errors. It bounds the time.
  constexpr double kClearLead = 2;
  Blunders result{.is_wrong = std::vector<bool>(pairs.size(), true)};
  std::vector<int> kept = WithoutGrossErrors(pairs, robust, pixel_m);
  while (kept.size() > std::max<std::size_t>(3, pairs.size() / 2)) {
    const std::optional<Similarity3d> all = FitLeastSquares(PairsAt(pairs, kept));
    if (!all) break;
    std::vector<int> suspects = kept;
    std::ranges::stable_sort(suspects, {},
                             [&](int i) { return -Norm(*all * pairs[i].from - pairs[i].to); });
    suspects.resize(std::min(kSuspects, kept.size()));
    std::vector<std::pair<double, int>> surprises;
    for (const int i : suspects) {
      const auto others = DomedFit::Of(PairsAt(pairs, kept, i), pixel_m);
      surprises.emplace_back(others ? others->Surprise(pairs[i]) : 0, i);
    }
    std::ranges::sort(surprises, std::greater());
    if (!(surprises[0].first > 1)) break;
    result.is_ambiguous =
        kept.size() <= 5 && surprises[1].first > std::max(1.0, surprises[0].first / kClearLead);
    if (result.is_ambiguous) break;
    std::erase(kept, surprises[0].second);
  }
  for (const int i : kept) result.is_wrong[i] = false;
  return result;
}

}  // namespace rayweld
