#include "dense/depth/object_hull.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "math/rank.h"

namespace rayweld::dense {
namespace {

/// An even sample of the points that three views have confirmed.
std::vector<Vec3d> SurePoints(const Model& model) {
  constexpr std::size_t kSample = 20'000;
  std::vector<Vec3d> points;
  for (std::size_t i = 0; i < model.points.size(); i += model.points.size() / kSample + 1) {
    const Vec3d point{model.points[i].position};
    if (model.track(i).size() > 2 && std::isfinite(Norm(point))) points.push_back(point);
  }
  return points;
}

bool GoRound(std::span<const Viewpoint> views, std::span<const Vec3d> points) {
  constexpr std::size_t kProbes = 200;
  constexpr double kLeastSeen = 0.9;  // A share. With any scenery around, it is far lower.
  const auto sees_all = [&](const Viewpoint& view) {
    int seen = 0;
    for (std::size_t i = 0; i < kProbes; ++i)
      seen += view.Sees(points[i * points.size() / kProbes]) ? 1 : 0;
    return seen >= kLeastSeen * kProbes;
  };
  const auto most_turned_from = [&](const Vec3d& axis) {
    return std::ranges::min_element(views, {}, [&](const auto& v) { return Dot(v.axis(), axis); })
        ->axis();
  };
  // The views' axes trace an arc on the unit sphere. Its height over its chord tells its angle.
  constexpr double kLeastHeight = 0.375;  // Of the chord: 147 degrees. A facade allows fewer.
  const Vec3d one_end = most_turned_from(views.front().axis());
  const Vec3d chord = most_turned_from(one_end) - one_end;
  const auto is_high = [&](const Viewpoint& view) {
    return Norm(Cross(view.axis() - one_end, chord)) > kLeastHeight * SquaredNorm(chord);
  };
  return SquaredNorm(chord) > 2 && std::ranges::any_of(views, is_high) &&
         2 * std::ranges::count_if(views, sees_all) > std::ssize(views);
}

}  // namespace

std::optional<Hull<double>> FindObjectHull(const Model& model, std::span<const Viewpoint> views) {
  constexpr std::size_t kLeastPoints = 1000;  // Fewer may miss whole parts.
  constexpr std::size_t kPointsPerStray = 500;
  constexpr double kMargin = 0.03;  // Of the diameter, for what lies past the last feature.
  const std::vector<Vec3d> points = SurePoints(model);
  if (points.size() < kLeastPoints || !GoRound(views, points)) return std::nullopt;

  Hull<double> hull;
  double diameter = 0;
  std::vector<double> heights(points.size());
  const std::size_t strays = points.size() / kPointsPerStray;
  for (double count = 0.5; HalfSpace<double>& side : hull) {
    // A Fibonacci spiral spreads the directions evenly.
    const double z = 1 - 2 * count / static_cast<double>(hull.size());
    const double turn = 2 * std::numbers::pi * std::numbers::phi * count++;
    side.outward = {std::sqrt(1 - z * z) * std::cos(turn), std::sqrt(1 - z * z) * std::sin(turn),
                    z};
    std::ranges::transform(points, heights.begin(),
                           [&](const Vec3d& point) { return Dot(side.outward, point); });
    side.limit = Ranked(heights, heights.size() - 1 - strays);
    diameter = std::max(diameter, side.limit - Ranked(heights, strays));
  }
  for (HalfSpace<double>& side : hull) side.limit += kMargin * diameter;
  return hull;
}

Hull<float> HullInView(const Hull<double>& hull, const Viewpoint& view) {
  const Vec3d corner = view.Lift(0, 0, 1);
  const std::array axes{view.Lift(1, 0, 1) - corner, view.Lift(0, 1, 1) - corner,
                        corner - view.centre};
  Hull<float> seen;
  std::ranges::transform(hull, seen.begin(), [&](const HalfSpace<double>& side) {
    const auto [outward, limit] = side;
    return HalfSpace<float>{
        Cast<float>(Vec3d{Dot(outward, axes[0]), Dot(outward, axes[1]), Dot(outward, axes[2])}),
        static_cast<float>(limit - Dot(outward, view.centre))};
  });
  return seen;
}

}  // namespace rayweld::dense
