// The dominant gradient directions round a keypoint (Lowe, section 5).
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "sift/patch.h"
#include "sift/select.h"

namespace rayweld::sift {

inline constexpr int kOrientationBins = 32;  // One for each lane of a warp.
/// A second peak gives a second feature if it reaches this share of the first.
inline constexpr float kSecondPeakShare = 0.8F;

template <class Design>
HOST_DEVICE PatchFrame OrientationFrame(const Candidate& candidate) {
  return {
      .x = candidate.x, .y = candidate.y, .step_x = Design::kOrientationSpacing * candidate.sigma};
}

/// The Gaussian window along one axis, at gradient i.
template <class Design>
HOST_DEVICE float OrientationWeight(int i) {
  const float sigmas = (static_cast<float>(i) - 0.5F * (Design::kOrientationSide - 1)) *
                       (Design::kOrientationSpacing / Design::kOrientationWindow);
  return std::exp(-0.5F * sigmas * sigmas);
}

/// A gradient's share of bin `bin` and of the next. Integers add up the same in any order.
struct Vote {
  int bin = 0;
  int lower = 0;
  int upper = 0;
};

/// Brings a keypoint's gradients to a range where integers hold them finely.
HOST_DEVICE inline float VoteScale(const Candidate& candidate) {
  return 4096 / std::abs(candidate.contrast);
}

HOST_DEVICE inline Vote CastVote(const Gradient& gradient, float weight) {
  constexpr float kQuarter = kOrientationBins / 4.0F;
  constexpr float kMaxVote = 0x1p22F;  // So that a window's sum cannot overflow.
  const float x = std::abs(gradient.x);
  const float y = std::abs(gradient.y);
  const float t = Smaller(x, y) / (Larger(x, y) + 1e-20F);
  // The arctangent in bins, exact at 0 and 1 and within 0.004 of a bin between.
  float angle = t * (5.0689F + t * t * (-1.4700F + t * t * 0.4011F));
  angle = y > x ? kQuarter - angle : angle;
  angle = std::copysign(angle - kQuarter, -gradient.x) + kQuarter;
  angle = std::copysign(angle, gradient.y) + kOrientationBins;
  const auto bin = static_cast<int>(angle);
  const float size = Smaller(weight * std::sqrt(x * x + y * y), kMaxVote);
  const float upper = size * (angle - static_cast<float>(bin));
  return {.bin = bin & (kOrientationBins - 1),
          .lower = static_cast<int>(size - upper),
          .upper = static_cast<int>(upper)};
}

/// The histogram is smoothed this many times.
inline constexpr int kSmoothingPasses = 4;
constexpr float SmoothBin(float before, float bin, float after) { return before + after + bin; }

/// The bin's height if it is a peak, else 0.
constexpr float PeakHeight(float before, float bin, float after) {
  return bin > before && bin >= after ? bin : 0;
}

/// The top of the parabola through a peak, in radians from 0 to 2 pi.
HOST_DEVICE inline float PeakAngle(int index, float before, float bin, float after) {
  const float curvature = 2 * bin - before - after;
  const float position =
      static_cast<float>(index) + (curvature > 0 ? 0.5F * (after - before) / curvature : 0);
  const float wrapped = position < 0 ? position + kOrientationBins : position;
  return wrapped < kOrientationBins ? wrapped * (2 * std::numbers::pi_v<float> / kOrientationBins)
                                    : 0;
}

/// Gives each choice that ranks below `limit` one or two orientations.
struct Orient {
  SiftPreset preset = SiftPreset::kAccurate;
  Pyramid pyramid;
  Span<const Candidate> candidates;
  const Tally* tally = nullptr;
  int limit = 0;
  Span<Choice> choices;
  Twins twins;
};

void Run(Cpu& cpu, const Orient& step);
void Run(Cuda& cuda, const Orient& step);

}  // namespace rayweld::sift
