#include "dense/depth/view_plan.h"

#include <algorithm>
#include <cmath>

#include "math/random.h"
#include "math/rank.h"

namespace rayweld::dense {

ViewPlan PlanByProbes(std::span<const Viewpoint> views, int view, std::vector<Probe> probes) {
  constexpr double kMargin = 1.5;  // Points are found on less than all surfaces.
  std::vector<double> qs;
  for (const Probe& probe : probes) {
    const double q = 1 / (views[view].camera_from_world * probe.position)[2];
    if (q > 0 && std::isfinite(q)) qs.push_back(q);
  }
  if (qs.empty()) return {};
  const std::size_t strays = qs.size() / 50;
  ViewPlan plan{.sources = ChooseNeighbours(views, view, probes, kMaxSources),
                .least_q = Ranked(qs, strays) / kMargin,
                .most_q = Ranked(qs, qs.size() - 1 - strays) * kMargin};
  plan.probes = std::move(probes);
  return plan;
}

ViewPlan PlanByPoses(std::span<const Viewpoint> views, int view) {
  const Viewpoint& own = views[view];
  ViewPlan plan;
  std::vector<double> baselines;
  const std::vector<int> near = NearbyViews(views, view, 16);
  for (const std::size_t rank : {0, 1, 2, 3, 7, 15}) {
    if (rank >= near.size()) break;
    plan.sources.push_back(near[rank]);
    baselines.push_back(Norm(views[near[rank]].centre - own.centre));
  }
  if (baselines.empty()) return {};
  // The baseline over the depth, in steps from a hundredth of a degree to 45 degrees.
  const double baseline = Median(baselines);
  for (int step = 90; step >= 0; --step) {
    const double q = std::pow(1.1, -step) / baseline;
    int seeing = 0;
    for (const double along : {0.25, 0.5, 0.75}) {
      const Vec3d point = own.Lift(along * own.width, own.height / 2.0, 1 / q);
      for (const int source : plan.sources) seeing += views[source].Sees(point) ? 1 : 0;
    }
    if (seeing < std::ssize(plan.sources)) continue;
    if (plan.most_q == 0) plan.least_q = q;
    plan.most_q = q;
  }
  return plan.most_q > 0 ? plan : ViewPlan();
}

std::vector<Plane> FirstPlanes(const Viewpoint& view, const ViewPlan& plan, std::uint64_t seed) {
  std::vector<Plane> planes(static_cast<std::size_t>(view.width) * view.height);
  Random random(seed);
  for (Plane& plane : planes)
    plane.q = static_cast<float>(random.Uniform(plan.least_q, plan.most_q));
  const Grid<Plane> grid{planes.data(), view.width, view.height};
  for (const Probe& probe : plan.probes) {
    if (!view.Sees(probe.position)) continue;
    const Vec3d h = view.calibration * (view.camera_from_world * probe.position);
    for (int i = 0; i < 4; ++i) {
      grid.Clamped(static_cast<int>(h[0] / h[2]) + i % 2, static_cast<int>(h[1] / h[2]) + i / 2) = {
          static_cast<float>(1 / h[2]), 0, 0, 1};
    }
  }
  return planes;
}

std::vector<Probe> ProbesIn(const Viewpoint& view, std::span<const Plane> planes) {
  constexpr float kWellSupported = 0.7F;
  constexpr int kColumns = 28;
  const int stride = std::max(1, std::max(view.width, view.height) / kColumns);
  std::vector<Probe> probes;
  for (int y = stride / 2; y < view.height; y += stride) {
    for (int x = stride / 2; x < view.width; x += stride) {
      const Plane& plane = planes[y * view.width + x];
      if (plane.support > kWellSupported) probes.push_back({view.Lift(x, y, 1 / plane.q)});
    }
  }
  return probes;
}

Link LinkBetween(const Viewpoint& from, const Viewpoint& to) {
  const Mat3d& rotation = to.camera_from_world.rotation;
  return {Cast<float>(to.calibration * rotation * Transpose(from.camera_from_world.rotation) *
                      Inverse(from.calibration)),
          Cast<float>(to.calibration * (rotation * (from.centre - to.centre)))};
}

}  // namespace rayweld::dense
