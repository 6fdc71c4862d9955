#include "dense/texture/charts.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/host/disjoint_sets.h"

namespace rayweld::dense {
namespace {

/// Pixels around a chart, for filtering and against JPEG's ringing.
constexpr int kChartMargin = 2;
/// What every device that shows glTF can load, unless a chart is larger.
constexpr int kPageSide = 4096;

void Unwrap(const Mesh& mesh, std::span<const Viewpoint> views, Chart& chart,
            std::span<Node> nodes) {
  Vec2f low{};
  Vec2f high{};
  if (chart.view != kNone) {
    const Projector project(views[chart.view], mesh);
    low = {HUGE_VALF, HUGE_VALF};
    for (Node& node : nodes) {
      const Vec3f seen = project(mesh.vertices[node.vertex]);
      node.pixel = {seen[0], seen[1]};
      low = {std::min(low[0], seen[0]), std::min(low[1], seen[1])};
      high = {std::max(high[0], seen[0]), std::max(high[1], seen[1])};
    }
  }
  chart.corner = Cast<int>(low) - Vec2<int>{kChartMargin, kChartMargin};
  chart.size = Cast<int>(high) + Vec2<int>{kChartMargin + 2, kChartMargin + 2} - chart.corner;
  for (Node& node : nodes) node.pixel -= Cast<float>(chart.corner);
}

/// On shelves, the tallest first.
std::vector<HostImage> PackCharts(std::span<Chart> charts) {
  double area = 0;
  int longest = 0;
  for (const Chart& chart : charts) {
    area += 1.0 * chart.size[0] * chart.size[1];
    longest = std::max({longest, chart.size[0], chart.size[1]});
  }
  const int width =
      std::max(longest, static_cast<int>(std::min<double>(1.2 * std::sqrt(area), kPageSide)));
  std::vector<int> order(charts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int i) { return -charts[i].size[1]; });
  std::vector<HostImage> pages;
  Vec2<int> next{width, 0};
  for (const int index : order) {
    Chart& chart = charts[index];
    if (next[0] + chart.size[0] > width) {
      if (pages.empty() || pages.back().height + chart.size[1] > std::max(longest, kPageSide))
        pages.push_back({width, 0, PixelFormat::kRgb24});
      next = {0, pages.back().height};
      pages.back().height += chart.size[1];
    }
    chart.page = static_cast<int>(pages.size()) - 1;
    chart.place = next;
    next[0] += chart.size[0];
  }
  for (HostImage& page : pages)
    page.bytes.resize(PackedBytes(page.format, page.width, page.height));
  return pages;
}

}  // namespace

Atlas LayOutCharts(const Mesh& mesh, const Adjacency& adjacency, std::span<const int> chosen,
                   std::span<const Viewpoint> views) {
  const auto count = static_cast<int>(chosen.size());
  DisjointSets parts(count);
  for (int i = 0; i < count; ++i) {
    for (const int other : adjacency[i]) {
      if (other > i && chosen[other] == chosen[i]) parts.Join(i, other);
    }
  }
  Atlas atlas{.triangles = mesh.triangles};
  std::vector<int> chart_of(count);
  for (int i = 0; i < count; ++i) {
    if (parts.Find(i) == i) {
      chart_of[i] = static_cast<int>(atlas.charts.size());
      atlas.charts.push_back({.view = chosen[i]});
    }
    atlas.charts[chart_of[parts.Find(i)]].triangles.push_back(i);
  }
  std::vector<int> last_node(mesh.vertices.size(), kNone);
  for (int index = 0; Chart& chart : atlas.charts) {
    chart.first_node = chart.end_node = static_cast<int>(atlas.nodes.size());
    for (const int triangle : chart.triangles) {
      for (std::uint32_t& vertex : atlas.triangles[triangle]) {
        if (last_node[vertex] < chart.first_node) {
          last_node[vertex] = chart.end_node++;
          atlas.nodes.push_back({vertex, index});
        }
        vertex = last_node[vertex];
      }
    }
    Unwrap(mesh, views, chart, std::span(atlas.nodes).subspan(chart.first_node));
    ++index;
  }
  atlas.pages = PackCharts(atlas.charts);
  return atlas;
}

}  // namespace rayweld::dense
