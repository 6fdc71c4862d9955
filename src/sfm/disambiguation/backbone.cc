#include "sfm/disambiguation/backbone.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "runtime/host/disjoint_sets.h"
#include "runtime/host/loops.h"
#include "sfm/disambiguation/neighbour_hints.h"
#include "sfm/thresholds.h"

namespace rayweld {
namespace {

std::vector<double> AmbiguityAdjustedScores(const MapperContext& mapper,
                                            const HostViewGraph& graph) {
  const MatchedFeatures& matched = mapper.matched;
  const auto for_each_inlier = [&](const Edge& edge, const auto& use) {
    const EdgeMatches range = matched.Locate(edge.pair);
    for (int i = range.begin; i < range.end; ++i) {
      if (graph.is_inlier[i] == 0) continue;
      use(range.first_node + matched.matches[i].first,
          range.second_node + matched.matches[i].second);
    }
  };
  const std::vector<std::vector<int>> edges_of = EdgesOfImages(graph.edges, matched.images());
  HostArray<int> partners = Repeated(mapper.cpu(), matched.nodes(), 0);
  mapper.cpu().ForEach(matched.images(), [&](int image) {
    for (const int index : edges_of[image]) {
      const Edge& edge = graph.edges[index];
      for_each_inlier(edge, [&](int a, int b) { ++partners[edge.first == image ? a : b]; });
    }
  });
  std::vector<double> scores(graph.edges.size());
  mapper.cpu().ForEach(static_cast<int>(scores.size()), [&](int index) {
    double sum = 0;
    for_each_inlier(graph.edges[index], [&](int a, int b) {
      sum += 1 / Square<double>(std::max(partners[a], partners[b]));
    });
    scores[index] = sum;
  });
  return scores;
}

std::vector<int> ByFalling(const std::vector<double>& values) {
  std::vector<int> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](int i) { return values[i]; });
  return order;
}

/// For each edge, whether it is among the best few of one of its images.
std::vector<bool> FindFavourites(const HostViewGraph& graph, const std::vector<double>& scores,
                                 int images) {
  std::vector<bool> is_favourite(scores.size());
  std::vector<int> better(images);
  for (const int index : ByFalling(scores)) {
    const Edge& edge = graph.edges[index];
    is_favourite[index] = std::min(better[edge.first]++, better[edge.second]++) < kFavouriteEdges;
  }
  return is_favourite;
}

/// Whether the hinted edges are mostly favourites, and far more often than chance would have it.
bool IsBorneOut(const NeighbourHint& hint, const std::vector<bool>& is_favourite) {
  const auto hits = static_cast<double>(
      std::ranges::count_if(hint.edges, [&](int edge) { return is_favourite[edge]; }));
  const double chance = static_cast<double>(std::ranges::count(is_favourite, true)) / hint.choices;
  const double expected = chance * hint.pairs;
  return hits > kMinHintHitShare * hint.pairs &&
         hits > expected + kMinHintDeviations * std::sqrt(expected * (1 - chance));
}

}  // namespace

Backbone::Backbone(const MapperContext& mapper, const Capture& capture, const HostViewGraph& graph)
    : trust_(AmbiguityAdjustedScores(mapper, graph)), nodes_(capture.images.size()) {
  const std::vector<bool> is_favourite = FindFavourites(graph, trust_, mapper.matched.images());
  std::vector<bool> is_hinted(trust_.size());
  for (const NeighbourHint& hint : HintsOfNeighbours(capture, graph.edges)) {
    if (!IsBorneOut(hint, is_favourite)) continue;
    for (const int edge : hint.edges) is_hinted[edge] = true;
    if (hint.is_sequence && successors_.empty()) successors_ = hint.edges;
  }
  for (std::size_t edge = 0; edge < trust_.size(); ++edge) {
    if (is_hinted[edge]) trust_[edge] *= kHintedTrustFactor;
  }
  GrowTree(graph);
}

void Backbone::GrowTree(const HostViewGraph& graph) {
  const auto images = static_cast<int>(nodes_.size());
  DisjointSets parts(images);
  std::vector<std::vector<int>> branches(images);
  for (const int index : ByFalling(trust_)) {
    const Edge& edge = graph.edges[index];
    if (!parts.Join(edge.first, edge.second)) continue;
    tree_.push_back(index);
    branches[edge.first].push_back(index);
    branches[edge.second].push_back(index);
  }
  std::vector<int> open;
  for (int image = 0; image < images; ++image) {
    if (parts.Find(image) == image) open.push_back(image);
  }
  while (!open.empty()) {
    const int image = open.back();
    open.pop_back();
    for (const int index : branches[image]) {
      if (index == nodes_[image].edge) continue;
      open.push_back(graph.edges[index].Other(image));
      nodes_[open.back()] = {.parent = image, .edge = index, .depth = nodes_[image].depth + 1};
    }
  }
}

std::vector<int> Backbone::Path(int first, int second) const {
  std::vector<int> edges;
  while (first != second) {
    int& deeper = nodes_[first].depth > nodes_[second].depth ? first : second;
    edges.push_back(nodes_[deeper].edge);
    deeper = nodes_[deeper].parent;
  }
  return edges;
}

}  // namespace rayweld
