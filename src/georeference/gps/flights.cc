#include "georeference/gps/flights.h"

#include <algorithm>
#include <cmath>

#include "math/random.h"
#include "math/rank.h"

namespace rayweld {
namespace {

/// From one photo to the next.
struct HeightStep {
  Vec2d way{};
  double rise_m = 0;        ///< What the altitudes gain over the cameras.
  double least_jump_m = 0;  ///< Phones round their altitudes, so a small one means nothing.
};

std::vector<Station*> WithHeights(std::span<Station> stations) {
  std::vector<Station*> chosen;
  for (Station& station : stations) {
    if (station.has_height && !station.is_outlier) chosen.push_back(&station);
  }
  return chosen;
}

constexpr double kJumpDeviations = 5;

std::vector<HeightStep> StepsOf(const Similarity3d& level, std::span<Station* const> stations) {
  constexpr double kLeastJumpM = 2;
  std::vector<HeightStep> steps;
  for (std::size_t i = 1; i < stations.size(); ++i) {
    const Station& from = *stations[i - 1];
    const Station& to = *stations[i];
    const Vec3d way = level * to.centre - level * from.centre;
    steps.push_back(
        {{way[0], way[1]},
         to.place[2] - from.place[2] - way[2],
         std::min(kLeastJumpM, kJumpDeviations * std::hypot(from.deviation[2], to.deviation[2]))});
  }
  return steps;
}

/// Gravity may be off, which makes every step in one direction rise. Of the slopes that two steps
/// give, the one that leaves the fewest jumps is taken, where any slope costs up to 1.5 jumps.
std::vector<bool> AreJumps(std::span<const HeightStep> steps) {
  constexpr int kTrials = 128;
  constexpr double kDeviationsPerMedian = 1.4826;
  constexpr double kCostlySlope = 0.1;  // 6 degrees.
  constexpr double kSlopeCost = 1.5;
  std::vector<Vec2d> slopes{Vec2d{}};
  Random random(0);
  for (int trial = 0; trial < kTrials; ++trial) {
    const HeightStep& a = steps[random.Below(static_cast<int>(steps.size()))];
    const HeightStep& b = steps[random.Below(static_cast<int>(steps.size()))];
    const double area = a.way[0] * b.way[1] - a.way[1] * b.way[0];
    if (area == 0) continue;
    slopes.push_back(Vec2d{a.rise_m * b.way[1] - b.rise_m * a.way[1],
                           b.rise_m * a.way[0] - a.rise_m * b.way[0]} /
                     area);
  }
  const auto rest = [](const HeightStep& step, const Vec2d& slope) {
    return std::abs(step.rise_m - Dot(slope, step.way));
  };
  double median = INFINITY;
  std::vector<double> rests(steps.size());
  for (const Vec2d& slope : slopes) {
    std::ranges::transform(steps, rests.begin(),
                           [&](const auto& step) { return rest(step, slope); });
    median = std::min(median, Ranked(rests, rests.size() / 2 + 1));
  }
  const auto in_jumps = [&](const HeightStep& step, const Vec2d& slope) {
    return rest(step, slope) /
           std::max(step.least_jump_m, kJumpDeviations * kDeviationsPerMedian * median);
  };
  const Vec2d best = std::ranges::min(slopes, {}, [&](const Vec2d& slope) {
    double cost = kSlopeCost * std::min(1.0, SquaredNorm(slope) / Square(kCostlySlope));
    for (const HeightStep& step : steps) cost += std::min(1.0, Square(in_jumps(step, slope)));
    return cost;
  });
  std::vector<bool> are_jumps(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) are_jumps[i] = in_jumps(steps[i], best) > 1;
  return are_jumps;
}

std::vector<std::span<Station* const>> SplitAtJumps(std::span<Station* const> stations) {
  std::vector<std::span<Station* const>> flights;
  for (std::size_t first = 0, end = 1; end <= stations.size(); ++end) {
    if (end < stations.size() && !stations[end]->follows_jump) continue;
    flights.push_back(stations.subspan(first, end - first));
    first = end;
  }
  return flights;
}

}  // namespace

void FindJumps(const Similarity3d& level, std::span<Station> stations) {
  constexpr std::size_t kLeastFlight = 3;
  constexpr std::size_t kLeastHeights = 5;
  const auto mark = [&] {
    std::vector<Station*> chosen = WithHeights(stations);
    for (Station& station : stations) station.follows_jump = false;
    if (chosen.size() < kLeastHeights) return std::vector<Station*>();
    const std::vector<bool> are_jumps = AreJumps(StepsOf(level, chosen));
    for (std::size_t i = 1; i < chosen.size(); ++i) chosen[i]->follows_jump = are_jumps[i - 1];
    return chosen;
  };
  const std::vector<Station*> chosen = mark();
  std::vector<Station*> strays;
  for (const auto& flight : SplitAtJumps(chosen)) {
    if (flight.size() < kLeastFlight) strays.insert(strays.end(), flight.begin(), flight.end());
  }
  if (strays.empty() || 2 * strays.size() >= chosen.size()) return;
  for (Station* station : strays) station->has_height = false;
  mark();
}

std::vector<FlightLevel> LevelFlights(std::span<Station> stations, Similarity3d& fit) {
  const std::vector<Station*> chosen = WithHeights(stations);
  const auto flights = SplitAtJumps(chosen);
  if (flights.size() < 2) return {};
  std::vector<FlightLevel> levels;
  double datum_m = 0;
  double most_weight = 0;
  for (const auto& flight : flights) {
    double sum = 0;
    double weight = 0;
    for (const Station* station : flight) {
      sum += (station->place - fit * station->centre)[2] / Square(station->deviation[2]);
      weight += 1 / Square(station->deviation[2]);
    }
    levels.push_back({flight.front()->view, static_cast<int>(flight.size()), sum / weight});
    if (weight > most_weight) datum_m = sum / weight;
    most_weight = std::max(most_weight, weight);
  }
  fit.motion.translation[2] += datum_m;
  for (std::size_t i = 0; i < flights.size(); ++i) {
    levels[i].offset_m -= datum_m;
    for (Station* station : flights[i]) station->place[2] -= levels[i].offset_m;
  }
  return levels;
}

}  // namespace rayweld
