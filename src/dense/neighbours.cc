#include "dense/neighbours.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace rayweld::dense {
namespace {

/// The angle between two rays that serves best. Depth gets finer with it, and matching harder.
constexpr double kBestAngle = Radians(10);
constexpr double kAngleFalloff = Radians(25);

double Merit(const Viewpoint& own, const Viewpoint& other, const Vec3d& point) {
  const Vec3d a = point - own.centre;
  const Vec3d b = point - other.centre;
  const double angle = AngleBetween(a, b);
  const double zoom = Norm(a) * other.focal_px() / (Norm(b) * own.focal_px());
  return std::min({1.0, Square(1.3 * zoom), Square(1.6 / zoom)}) *
         (angle < kBestAngle ? angle / kBestAngle
                             : std::exp(-Square((angle - kBestAngle) / kAngleFalloff)));
}

struct Candidate {
  int view;
  std::vector<double> merits;  ///< For each probe.
  double novelty = 1;          ///< Less, the nearer it stands to a chosen view.
};

std::vector<Candidate> CandidatesFor(std::span<const Viewpoint> views, int view,
                                     std::span<const Probe> probes) {
  constexpr int kMostNearby = 96;
  std::map<int, std::vector<double>> merits;
  const auto add = [&](int other, std::size_t probe) {
    if (other == view) return;
    const double merit = Merit(views[view], views[other], probes[probe].position);
    merits.try_emplace(other, probes.size()).first->second[probe] =
        std::isfinite(merit) ? merit : 0;
  };
  for (std::size_t i = 0; i < probes.size(); ++i) {
    for (const Observation& seen : probes[i].track) add(seen.view, i);
  }
  if (merits.empty()) {
    for (const int other : NearbyViews(views, view, kMostNearby)) {
      for (std::size_t i = 0; i < probes.size(); ++i) {
        if (views[other].Sees(probes[i].position)) add(other, i);
      }
    }
  }
  std::vector<Candidate> candidates;
  candidates.reserve(merits.size());
  for (auto& [other, of_probes] : merits) candidates.push_back({other, std::move(of_probes)});
  return candidates;
}

}  // namespace

std::vector<std::vector<Probe>> ProbesOf(const Model& model) {
  constexpr int kMostProbes = 400;
  std::vector<int> counts(model.views.size());
  for (const Observation& seen : model.observations) ++counts[seen.view];
  std::vector<int> passed(model.views.size());
  std::vector<std::vector<Probe>> probes(model.views.size());
  for (std::size_t point = 0; point < model.points.size(); ++point) {
    for (const Observation& seen : model.track(point)) {
      if (passed[seen.view]++ % DivideUp(counts[seen.view], kMostProbes) == 0)
        probes[seen.view].push_back({{model.points[point].position}, model.track(point)});
    }
  }
  return probes;
}

std::vector<int> NearbyViews(std::span<const Viewpoint> views, int view, int count) {
  constexpr double kLeastCosine = 0.3;
  constexpr double kRounding = 1e-9;
  const Viewpoint& own = views[view];
  std::vector<std::pair<double, int>> near;
  for (int other = 0; other < std::ssize(views); ++other) {
    const double distance = Norm(views[other].centre - own.centre);
    const double cosine = Dot(views[other].axis(), own.axis());
    if (distance > kRounding * Norm(own.centre) && cosine > kLeastCosine)
      near.emplace_back(distance / Square(cosine), other);
  }
  std::vector<int> nearest(std::min<std::size_t>(count, near.size()));
  std::ranges::partial_sort(near, near.begin() + std::ssize(nearest));
  for (std::size_t i = 0; i < nearest.size(); ++i) nearest[i] = near[i].second;
  return nearest;
}

std::vector<int> ChooseNeighbours(std::span<const Viewpoint> views, int view,
                                  std::span<const Probe> probes, int count) {
  constexpr double kLeastShare = 0.02;  // Of the first one's score.
  constexpr double kLeastMerit = 1e-3;  // Of a probe, on average: an angle of 0.01 degrees.
  std::vector<Candidate> candidates = CandidatesFor(views, view, probes);
  std::vector<double> needs(probes.size(), 1);
  const auto score = [&](const Candidate& candidate) {
    double sum = 0;
    for (std::size_t i = 0; i < needs.size(); ++i) sum += needs[i] * candidate.merits[i];
    return candidate.novelty * sum;
  };
  std::vector<int> chosen;
  double least = kLeastMerit * static_cast<double>(probes.size());
  while (std::ssize(chosen) < count && !candidates.empty()) {
    const auto best = std::ranges::max_element(candidates, {}, score);
    if (score(*best) <= least) break;
    if (chosen.empty()) least = kLeastShare * score(*best);
    chosen.push_back(best->view);
    const double most = std::ranges::max(best->merits);
    for (std::size_t i = 0; i < needs.size(); ++i) needs[i] *= 1 - 0.4 * best->merits[i] / most;
    const Vec3d place = views[best->view].centre;
    const double baseline = Norm(place - views[view].centre);
    candidates.erase(best);
    for (Candidate& other : candidates) {
      other.novelty =
          std::min(other.novelty, 0.2 + 2 * Norm(views[other.view].centre - place) / baseline);
    }
  }
  return chosen;
}

std::vector<int> OrderByNeighbours(std::span<const std::vector<int>> neighbours) {
  std::vector<int> order;
  std::vector<bool> is_listed(neighbours.size());
  const auto list = [&](int view) {
    if (!is_listed[view]) order.push_back(view);
    is_listed[view] = true;
  };
  for (std::size_t start = 0, next = 0; start < neighbours.size(); ++start) {
    for (list(static_cast<int>(start)); next < order.size(); ++next)
      std::ranges::for_each(neighbours[order[next]], list);
  }
  return order;
}

}  // namespace rayweld::dense
