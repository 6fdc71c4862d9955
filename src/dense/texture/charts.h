// A chart is a connected part of a mesh that one view paints. That view's picture unwraps it.
#pragma once

#include <span>
#include <vector>

#include "dense/texture/view_choice.h"

namespace rayweld::dense {

struct Chart {
  int view = kNone;  ///< Without one, it has one plain colour.
  std::vector<int> triangles;
  int first_node = 0;
  int end_node = 0;
  Vec2<int> corner{};  ///< Of its rectangle in the picture, which it may overhang.
  Vec2<int> size{};
  int page = 0;
  Vec2<int> place{};  ///< Of that rectangle on the page.
};

/// A vertex, as one chart has it.
struct Node {
  std::uint32_t vertex;
  int chart;
  Vec2f pixel;  ///< Within the chart's rectangle.
};

struct Atlas {
  std::vector<Chart> charts;
  std::vector<Node> nodes;
  std::vector<Triangle> triangles;  ///< The mesh's, with nodes for vertices.
  std::vector<HostImage> pages;     ///< Black, until they are painted.

  /// The three bytes of a pixel of a chart's rectangle.
  std::uint8_t* Texel(const Chart& chart, int x, int y) {
    return pages[chart.page].mutable_view().row(chart.place[1] + y) + 3 * (chart.place[0] + x);
  }
};

Atlas LayOutCharts(const Mesh& mesh, const Adjacency& adjacency, std::span<const int> chosen,
                   std::span<const Viewpoint> views);

}  // namespace rayweld::dense
