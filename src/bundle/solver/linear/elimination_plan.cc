#include "bundle/solver/linear/elimination_plan.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>
#include <utility>

#include "bundle/solver/structure/view_pairs.h"
#include "runtime/memory.h"
#include "runtime/run.h"

namespace rayweld {
namespace {

using Graph = std::vector<std::vector<int>>;

/// By a bit for every two views, which is the quicker way for up to some thousands.
Graph MarkNeighbours(Context& context, const VisibilityView& visibility) {
  const int row_words = DivideUp(visibility.views, 32);
  Buffer<unsigned> marks = Zeros<unsigned>(context, std::int64_t{visibility.views} * row_words);
  Run(context, MarkCovisible{.visibility = visibility, .row_words = row_words, .bits = marks});
  const std::vector<unsigned> bits = ToHost(context, marks);
  const auto word = [&](std::size_t view, int index) { return bits[view * row_words + index]; };
  Graph neighbours(visibility.views);
  for (int view = 0; view < visibility.views; ++view) {
    for (int index = 0; index < row_words; ++index) {
      for (unsigned rest = word(view, index); rest != 0; rest &= rest - 1) {
        const int other = 32 * index + std::countr_zero(rest);
        const bool is_mirrored =
            (word(other, view / 32) >> static_cast<unsigned>(view % 32) & 1U) != 0;
        if (other != view) neighbours[view].push_back(other);
        if (!is_mirrored) neighbours[other].push_back(view);
      }
    }
  }
  return neighbours;
}

Graph FindNeighbours(Context& context, const Visibility& visibility) {
  constexpr int kMostMarked = 16'384;  // Views. Their bits take 34 MB.
  if (visibility.view().views <= kMostMarked) return MarkNeighbours(context, visibility.view());
  Graph neighbours(visibility.view().views);
  for (const auto [begin, first, second] : ToHost(context, ViewPairs(context, visibility).chunks)) {
    // The chunks of a pair follow each other, and its first view is the higher.
    if (first == second || (!neighbours[first].empty() && neighbours[first].back() == second))
      continue;
    neighbours[first].push_back(second);
    neighbours[second].push_back(first);
  }
  return neighbours;
}

/// Whether the envelope of the matrix, in which all fill lies, is small enough to be worked
/// through.
bool IsPlannable(std::span<const int> order, const Graph& graph, const Unknowns& unknowns) {
  constexpr double kMostTiles = 5e7;  // 25 times what the solver can index.
  std::vector<int> ranks(order.size());
  for (int rank = 0; const int view : order) ranks[view] = rank++;
  double blocks = 0;
  for (const int view : order) {
    int first = ranks[view];
    for (const int other : graph[view]) first = std::min(first, ranks[other]);
    blocks += ranks[view] - first;
  }
  const double side = unknowns.count() / static_cast<double>(order.size());
  return blocks * Square(side) / kTileArea <= kMostTiles;
}

/// Appends the views that `start` reaches, breadth first and those with few neighbours first.
void Sweep(const Graph& graph, int start, std::vector<bool>& is_seen, std::vector<int>& order) {
  is_seen[start] = true;
  order.push_back(start);
  for (std::size_t next = order.size() - 1; next < order.size(); ++next) {
    const std::int64_t first = std::ssize(order);
    for (const int other : graph[order[next]]) {
      if (!is_seen[other]) order.push_back(other);
      is_seen[other] = true;
    }
    std::ranges::sort(order.begin() + first, order.end(), {},
                      [&](int view) { return std::pair(graph[view].size(), view); });
  }
}

std::vector<int> ReverseCuthillMcKee(const Graph& graph) {
  std::vector<bool> is_seen(graph.size());
  std::vector<int> order;
  for (int view = 0; view < std::ssize(graph); ++view) {
    if (is_seen[view]) continue;
    // A sweep ends at the rim of the graph, which is where the next should start.
    const std::size_t first = order.size();
    Sweep(graph, view, is_seen, order);
    for (int repeat = 0; repeat < 2; ++repeat) {
      const int far = order.back();
      for (const int reached : std::span(order).subspan(first)) is_seen[reached] = false;
      order.resize(first);
      Sweep(graph, far, is_seen, order);
    }
  }
  std::ranges::reverse(order);
  return order;
}

/// An unknown comes with the last of its views, so shared ones add a border and no fill.
EliminationPlan PlanInOrder(std::span<const int> views, const Graph& graph,
                            const Unknowns& unknowns) {
  const auto slots_of = [&](std::size_t view) {
    return std::span(unknowns.of_slot).subspan(view * unknowns.view_size, unknowns.view_size);
  };
  std::vector<int> remaining(unknowns.count());
  for (const int unknown : unknowns.of_slot) {
    if (unknown != kFixedSlot) ++remaining[unknown];
  }
  EliminationPlan plan{.positions = std::vector<int>(unknowns.count()),
                       .structure = TileStructure(unknowns.count())};
  for (const int view : views) {
    for (const int unknown : slots_of(view)) {
      if (unknown == kFixedSlot || --remaining[unknown] > 0) continue;
      plan.positions[unknown] = static_cast<int>(plan.unknown_at.size());
      plan.unknown_at.push_back(unknown);
    }
  }

  Graph tiles_of(graph.size());
  for (const int view : views) {
    for (const int unknown : slots_of(view)) {
      if (unknown == kFixedSlot) continue;
      const int corner = plan.positions[unknown] / kTileSide * kTileSide;
      if (std::ranges::count(tiles_of[view], corner) == 0) tiles_of[view].push_back(corner);
    }
  }
  const auto join = [&](int view, int other) {
    for (const int row : tiles_of[view]) {
      for (const int column : tiles_of[other]) plan.structure.Add(row, column);
    }
  };
  for (const int view : views) {
    join(view, view);
    for (const int other : graph[view]) {
      if (other < view) join(view, other);
    }
  }
  plan.structure.Close();
  return plan;
}

}  // namespace

std::optional<EliminationPlan> PlanElimination(Context& context, const Visibility& visibility,
                                               const Unknowns& unknowns) {
  const Graph graph = FindNeighbours(context, visibility);
  const auto plan = [&](std::span<const int> order) {
    return IsPlannable(order, graph, unknowns) ? std::optional(PlanInOrder(order, graph, unknowns))
                                               : std::nullopt;
  };
  std::vector<int> views(graph.size());
  std::iota(views.begin(), views.end(), 0);
  std::optional<EliminationPlan> given = plan(views);
  constexpr double kTooFewToMatter = 2000;  // Products of tiles: some milliseconds on a CPU.
  if (given && given->structure.products() < kTooFewToMatter) return given;
  std::optional<EliminationPlan> banded = plan(ReverseCuthillMcKee(graph));
  if (!given || (banded && banded->structure.products() < given->structure.products()))
    return banded;
  return given;
}

}  // namespace rayweld
