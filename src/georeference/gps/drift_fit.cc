#include "georeference/gps/drift_fit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "math/factor.h"

namespace rayweld {
namespace {

/// A turn about the map's axes, the logarithm of a scale, and a shift.
constexpr int kUnknowns = 7;
using Update = Vec<double, kUnknowns>;
using UpdateMatrix = Mat<double, kUnknowns, kUnknowns>;
/// The derivatives of one coordinate by the unknowns, and then its residual.
using Equation = Mat<double, 1, kUnknowns + 1>;
using Normal = Mat<double, kUnknowns + 1, kUnknowns + 1>;

/// The state is the drift, what drives it, and the flight's offset. The drift has a variance of
/// 1 - white.
struct NoiseShape {
  Mat3d transition{};
  Mat3d process{};
  Mat3d stationary{};
  double white = 1;
};

NoiseShape Drifting(double photos, double white, bool is_smooth) {
  const double kept = std::exp(-1 / photos);
  const double driven = is_smooth ? kept : 0;
  NoiseShape shape{.transition = {kept, 1, 0, 0, driven, 0, 0, 0, 1}, .white = white};
  shape.process(1, 1) = 1;
  // The fixed point of P = F P Fᵀ + Q.
  Mat3d& p = shape.stationary;
  p(1, 1) = 1 / (1 - Square(driven));
  p(0, 1) = p(1, 0) = driven * p(1, 1) / (1 - kept * driven);
  p(0, 0) = (2 * kept * p(0, 1) + p(1, 1)) / (1 - Square(kept));
  const double factor = (1 - white) / p(0, 0);
  shape.process *= factor;
  shape.stationary *= factor;
  return shape;
}

std::vector<NoiseShape> NoiseShapes() {
  std::vector<NoiseShape> shapes{{.transition = Identity<double, 3>()}};
  for (const double photos : {4, 16, 64}) {
    for (const double white : {0.3, 0.03, 0.002}) {
      for (const bool is_smooth : {false, true})
        shapes.push_back(Drifting(photos, white, is_smooth));
    }
  }
  return shapes;
}

/// The equations of the horizontal or the vertical coordinates, for noise of one shape and of the
/// stations' deviations.
struct Whitened {
  Normal normal{};
  double log_determinant = 0;
  int count = 0;
};

struct Linearised {
  const Station* station;
  std::array<Equation, 3> equations;
};

void Whiten(std::span<const Linearised> rows, int axis, const NoiseShape& shape, Whitened& sum) {
  // Variances of a change of offset, over the station's own: any size, and a few deviations.
  constexpr double kJumpVariance = 1e8;
  constexpr double kPauseVariance = 9;
  Mat<double, 3, kUnknowns + 1> state{};
  Mat3d covariance = shape.stationary;
  double offset_variance = 0;
  for (const auto& [station, equations] : rows) {
    const double deviation = station->deviation[axis];
    if (axis == 2) {
      if (station->follows_pause) offset_variance += kPauseVariance;
      if (station->follows_jump) offset_variance += kJumpVariance;
      if (!station->has_height) continue;
      covariance(2, 2) += std::exchange(offset_variance, 0) * Square(deviation);
    }
    const Vec3d seen{1, 0, 1 / deviation};
    const Vec3d gain = covariance * seen;
    const double variance = Dot(seen, gain) + shape.white;
    const Equation innovation = equations[axis] / deviation - Transpose(seen) * state;
    sum.normal += Transpose(innovation) * innovation / variance;
    if (axis != 2 || !station->follows_jump) {
      sum.log_determinant += std::log(variance);
      ++sum.count;
    }
    state = shape.transition * (state + gain * innovation / variance);
    covariance = shape.transition * (covariance - gain * Transpose(gain) / variance) *
                     Transpose(shape.transition) +
                 shape.process;
  }
}

/// Some equations under one belief about their noise.
struct Hypothesis {
  Normal normal{};
  double log_weight = 0;  ///< Of the belief itself, and of the density's constant.
};

/// Every size of every shape, the small ones first. A stated deviation is seldom much too large. A
/// size past the usual is the less likely, the larger it is.
std::vector<Hypothesis> NoiseHypotheses(std::span<const Linearised> rows, bool is_vertical) {
  constexpr double kLeastStated = 0.7;
  constexpr double kUsualStated = 3;
  constexpr double kLeastM = 0.01;
  constexpr double kUsualM = 30;
  constexpr double kMost = 1e4;
  constexpr double kRatio = 1.3;
  static const std::vector<NoiseShape> shapes = NoiseShapes();
  std::vector<Whitened> whitened(shapes.size());
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    for (int axis = is_vertical ? 2 : 0; axis < (is_vertical ? 3 : 2); ++axis) {
      Whiten(rows, axis, shapes[i], whitened[i]);
    }
  }
  if (whitened.front().count == 0) return {Hypothesis()};
  const bool are_stated =
      2 * std::ranges::count_if(rows, &Station::is_deviation_stated, &Linearised::station) >
      std::ssize(rows);
  const double least = are_stated ? kLeastStated : kLeastM;
  std::vector<Hypothesis> hypotheses;
  for (int i = 0; least * std::pow(kRatio, i) < kMost; ++i) {
    const double size = least * std::pow(kRatio, i);
    const double log_prior =
        -2 * std::max(0.0, std::log(size / (are_stated ? kUsualStated : kUsualM)));
    for (const auto& [normal, log_determinant, count] : whitened) {
      hypotheses.push_back(
          {normal / Square(size), log_prior - count * std::log(size) - log_determinant / 2});
    }
  }
  return hypotheses;
}

/// What is known without the positions. One time in ten, gravity is five times as far off, as on a
/// slope. The weak terms keep what is open finite.
std::vector<Hypothesis> PriorHypotheses(const Similarity3d& at,
                                        const std::optional<Gravity>& gravity, bool is_metric) {
  constexpr double kRigScaleDeviation = 0.01;
  constexpr double kWeakShiftM = 1e5;
  Hypothesis weak;
  for (int i = 0; i < kUnknowns; ++i) weak.normal(i, i) = i < 4 ? 1 : 1 / Square(kWeakShiftM);
  if (is_metric) {
    const Equation scale = Equation{0, 0, 0, 1, 0, 0, 0, std::log(at.scale)} / kRigScaleDeviation;
    weak.normal += Transpose(scale) * scale;
  }
  if (!gravity) return {weak};
  const Vec3d down = at.motion.rotation * gravity->down;
  Normal level{};
  for (int axis = 0; axis < 2; ++axis) {
    const Vec3d by_turn = -Row(Skew(down), axis);
    const Equation equation{by_turn[0], by_turn[1], by_turn[2], 0, 0, 0, 0, down[axis]};
    level += Transpose(equation) * equation / Square(gravity->deviation_rad);
  }
  std::vector<Hypothesis> hypotheses;
  for (const auto& [chance, variance] : {std::pair(0.9, 1.0), {0.1, 25.0}}) {
    hypotheses.push_back({weak.normal + level / variance, std::log(chance / variance)});
  }
  return hypotheses;
}

struct Posterior {
  Update update{};
  UpdateMatrix factor{};  ///< Cholesky's, of the normal matrix.
  double log_evidence = -std::numeric_limits<double>::max();
};

Posterior Infer(const Hypothesis& a, const Hypothesis& b, const Hypothesis& c) {
  const Normal normal = a.normal + b.normal + c.normal;
  Posterior result;
  Update gradient{};
  for (int row = 0; row < kUnknowns; ++row) {
    gradient[row] = normal(row, kUnknowns);
    for (int column = 0; column <= row; ++column) result.factor(row, column) = normal(row, column);
  }
  if (!FactorCholesky(result.factor)) return {.factor = Identity<double, kUnknowns>()};
  const Update half = SolveLower(result.factor, gradient);
  result.update = -SolveLowerTransposed(result.factor, half);
  double determinant = 1;
  for (int i = 0; i < kUnknowns; ++i) determinant *= result.factor(i, i);
  result.log_evidence = a.log_weight + b.log_weight + c.log_weight - std::log(determinant) -
                        (normal(kUnknowns, kUnknowns) - SquaredNorm(half)) / 2;
  return result;
}

/// Weights that sum to 1, from their logarithms.
std::vector<double> Normalised(std::vector<double> values) {
  const double most = std::ranges::max(values);
  double sum = 0;
  for (double& value : values) sum += value = std::exp(value - most);
  for (double& value : values) value /= sum;
  return values;
}

constexpr int kQuantiles = 15;
using Sample = std::array<const Hypothesis*, kQuantiles>;

/// The two groups of coordinates share few unknowns, so one typical belief about the other serves.
Sample Quantiles(std::span<const Hypothesis> group, const Hypothesis& other,
                 std::span<const Hypothesis> priors) {
  std::vector<double> evidence;
  for (const Hypothesis& hypothesis : group) {
    for (const Hypothesis& prior : priors)
      evidence.push_back(Infer(hypothesis, other, prior).log_evidence);
  }
  const std::vector<double> shares = Normalised(std::move(evidence));
  Sample sample{};
  double below = 0;
  for (std::size_t i = 0, next = 0; next < sample.size(); ++i) {
    for (below += shares[i]; next < sample.size() && below * kQuantiles > next + 0.5; ++next) {
      sample[next] = &group[i / priors.size()];
    }
  }
  return sample;
}

/// How much a sum of equations says of the tilt about `axis`, once the other unknowns are free.
double TiltInformation(const Posterior& posterior, const Vec2d& axis) {
  return 1 / SquaredNorm(SolveLower(posterior.factor, Update{axis[0], axis[1]}));
}

struct Average {
  Update update{};
  UpdateMatrix covariance{};
  double gravity_share = 0;
};

Average AverageFits(std::span<const Linearised> rows, std::span<const Hypothesis> priors,
                    const Hypothesis& weak) {
  const std::vector<Hypothesis> horizontal = NoiseHypotheses(rows, false);
  const std::vector<Hypothesis> vertical = NoiseHypotheses(rows, true);
  const Sample across = Quantiles(horizontal, vertical.back(), priors);
  const Sample up = Quantiles(vertical, *across[kQuantiles / 2], priors);
  Average average;
  for (const Hypothesis* a : across) {
    for (const Hypothesis* b : up) {
      std::vector<Posterior> fits;
      std::vector<double> evidence;
      for (const Hypothesis& prior : priors)
        evidence.push_back(fits.emplace_back(Infer(*a, *b, prior)).log_evidence);
      for (int i = 0; const double share : Normalised(evidence)) {
        const Posterior& fit = fits[i++];
        UpdateMatrix root{};
        for (int row = 0; row < kUnknowns; ++row) {
          const Update column = SolveLower(fit.factor, Row(Identity<double, kUnknowns>(), row));
          for (int k = 0; k < kUnknowns; ++k) root(row, k) = column[k];
        }
        average.update += share / Square(kQuantiles) * fit.update;
        average.covariance += share / Square(kQuantiles) *
                              (root * Transpose(root) + fit.update * Transpose(fit.update));
      }
    }
  }
  average.covariance -= average.update * Transpose(average.update);

  const Posterior without = Infer(*across[kQuantiles / 2], *up[kQuantiles / 2], weak);
  const Posterior with = Infer(*across[kQuantiles / 2], *up[kQuantiles / 2], priors.front());
  for (int degrees = 0; degrees < 180; ++degrees) {
    const Vec2d axis{std::cos(Radians(degrees)), std::sin(Radians(degrees))};
    average.gravity_share = std::max(
        average.gravity_share, 1 - TiltInformation(without, axis) / TiltInformation(with, axis));
  }
  return average;
}

}  // namespace

DriftFit FitWithDrift(std::span<const Station> stations, const Similarity3d& start,
                      const std::optional<Gravity>& gravity, bool is_metric) {
  constexpr int kMostIterations = 6;
  constexpr double kSettled = 1e-3;  // Radians. What a step leaves is about its square.
  std::vector<Linearised> rows;
  Vec3d pivot{};
  for (const Station& station : stations) {
    if (station.is_outlier) continue;
    rows.push_back({&station});
    pivot += station.centre;
  }
  pivot = pivot / static_cast<double>(rows.size());

  DriftFit fit{.similarity = start};
  Similarity3d& at = fit.similarity;
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    for (auto& [station, equations] : rows) {
      const Vec3d arm = at * station->centre - at * pivot;
      const Vec3d residual = at * station->centre - station->place;
      for (int axis = 0; axis < 3; ++axis) {
        const Vec3d by_turn = -Row(Skew(arm), axis);
        equations[axis] = {by_turn[0], by_turn[1], by_turn[2], arm[axis], 0, 0, 0, residual[axis]};
        equations[axis][4 + axis] = 1;
      }
    }
    const auto [update, covariance, gravity_share] =
        AverageFits(rows, PriorHypotheses(at, gravity, is_metric),
                    PriorHypotheses(at, std::nullopt, is_metric).front());
    const Vec3d turn{update[0], update[1], update[2]};
    const Vec3d moved_pivot = at * pivot + Vec3d{update[4], update[5], update[6]};
    at = {at.scale * std::exp(update[3]), {RotationFromVector(turn) * at.motion.rotation}};
    at.motion.translation = moved_pivot - at * pivot;
    for (int i = 0; i < 9; ++i) fit.turn_covariance[i] = covariance(i / 3, i % 3);
    fit.scale_deviation = std::sqrt(std::max(0.0, covariance(3, 3)));
    fit.gravity_share = gravity_share;
    if (Norm(turn) + std::abs(update[3]) < kSettled) break;
  }
  return fit;
}

}  // namespace rayweld
