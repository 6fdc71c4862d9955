#include "dense/texture/seams.h"

#include <algorithm>
#include <utility>

#include "dense/texture/raster.h"
#include "runtime/host/loops.h"

namespace rayweld::dense {
namespace {

/// Two nodes of one vertex, and by how much the second is brighter.
struct Seam {
  int first;
  int second;
  Vec3f step;
};

Vec3f ColourAround(Atlas& atlas, const Node& node) {
  Vec3f sum{};
  for (int i = 0; i < 16; ++i) {
    const std::uint8_t* texel =
        atlas.Texel(atlas.charts[node.chart], static_cast<int>(node.pixel[0]) - 1 + i % 4,
                    static_cast<int>(node.pixel[1]) - 1 + i / 4);
    sum += Cast<float>(Vec3<int>{texel[0], texel[1], texel[2]});
  }
  return sum / 16.0F;
}

std::vector<Seam> FindSeams(Cpu& cpu, Atlas& atlas) {
  std::vector<Seam> seams;
  std::vector<int> first_node(std::ranges::max(atlas.nodes, {}, &Node::vertex).vertex + 1, kNone);
  for (int node = 0; node < std::ssize(atlas.nodes); ++node) {
    int& first = first_node[atlas.nodes[node].vertex];
    if (first == kNone) {
      first = node;
    } else {
      seams.push_back({first, node});
    }
  }
  ForEachLight(cpu, static_cast<int>(seams.size()), [&](int i) {
    auto& [first, second, step] = seams[i];
    step = ColourAround(atlas, atlas.nodes[second]) - ColourAround(atlas, atlas.nodes[first]);
  });
  return seams;
}

/// Least squares by Gauss-Seidel. A chart holds on to its own exposure by its area.
std::vector<Vec3f> FitOffsets(const Atlas& atlas, std::span<const Seam> seams) {
  constexpr int kSweeps = 60;
  constexpr float kHoldOfNode = 1e-3F;  // Against a seam's node.
  struct Border {
    int other;
    Vec3f steps;
    float length;
  };
  std::vector<std::vector<Border>> borders(atlas.charts.size());
  for (const auto& [first, second, step] : seams) {
    borders[atlas.nodes[first].chart].push_back({atlas.nodes[second].chart, step, 1});
    borders[atlas.nodes[second].chart].push_back({atlas.nodes[first].chart, -step, 1});
  }
  for (std::vector<Border>& own : borders) {
    std::ranges::stable_sort(own, {}, &Border::other);
    for (const Border& part : std::exchange(own, {})) {
      if (own.empty() || own.back().other != part.other) own.push_back({part.other});
      own.back().steps += part.steps;
      ++own.back().length;
    }
  }
  std::vector<Vec3f> offsets(atlas.charts.size());
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      Vec3f sum{};
      float weight =
          kHoldOfNode * static_cast<float>(atlas.charts[i].end_node - atlas.charts[i].first_node);
      for (const auto& [other, steps, length] : borders[i]) {
        sum += steps + length * offsets[other];
        weight += length;
      }
      offsets[i] = sum / weight;
    }
  }
  return offsets;
}

/// A change of colour as a weighted sum, with the weight last.
using Change = Vec<float, 4>;

Vec3f MeanOf(const Change& change) {
  return change[3] > 0 ? Vec3f{change[0], change[1], change[2]} / change[3] : Vec3f{};
}
Change WithWeight(const Vec3f& colour) { return {colour[0], colour[1], colour[2], 1}; }

/// Carries the changes of a chart's seams inwards, ring by ring.
void Fade(const Atlas& atlas, const Chart& chart, std::span<Change> changes) {
  constexpr int kRings = 8;
  std::vector<Change> gained(chart.end_node - chart.first_node);
  for (int left = kRings; left > 1; --left) {
    for (const int triangle : chart.triangles) {
      Change known{};
      for (const std::uint32_t node : atlas.triangles[triangle]) {
        if (changes[node][3] > 0)
          known += WithWeight(MeanOf(changes[node]) * ((left - 1.0F) / left));
      }
      if (known[3] == 0) continue;
      for (const std::uint32_t node : atlas.triangles[triangle])
        gained[node - chart.first_node] += known;
    }
    for (int node = chart.first_node; node < chart.end_node; ++node) {
      if (changes[node][3] == 0) changes[node] = gained[node - chart.first_node];
    }
  }
}

void Retouch(const Chart& chart, const Vec3f& offset, std::span<const Change> changes,
             Atlas& atlas) {
  // A pixel takes the change of the triangle that it lies in, or least far outside.
  constexpr float kFarOutside = -2;
  std::vector<Change> pixels(static_cast<std::size_t>(chart.size[0]) * chart.size[1],
                             {0, 0, 0, kFarOutside});
  for (const int triangle : chart.triangles) {
    const Triangle& nodes = atlas.triangles[triangle];
    if (changes[nodes[0]][3] + changes[nodes[1]][3] + changes[nodes[2]][3] == 0) continue;
    const Mat3f colours = FromColumns(MeanOf(changes[nodes[0]]), MeanOf(changes[nodes[1]]),
                                      MeanOf(changes[nodes[2]]));
    ForEachPixelNear(
        {atlas.nodes[nodes[0]].pixel, atlas.nodes[nodes[1]].pixel, atlas.nodes[nodes[2]].pixel}, 1,
        chart.size[0], chart.size[1], [&](int x, int y, Vec3f shares) {
          Change& pixel = pixels[y * chart.size[0] + x];
          const float depth = std::ranges::min(shares.entries);
          if (depth <= pixel[3]) return;
          for (float& share : shares.entries) share = std::max(share, 0.0F);
          const Vec3f change = colours * shares / (shares[0] + shares[1] + shares[2]);
          pixel = {change[0], change[1], change[2], depth};
        });
  }
  for (int y = 0; y < chart.size[1]; ++y) {
    std::uint8_t* row = atlas.Texel(chart, 0, y);
    for (int x = 0; x < chart.size[0]; ++x) {
      for (int c = 0; c < 3; ++c) {
        const float level = row[3 * x + c] + offset[c] + pixels[y * chart.size[0] + x][c];
        row[3 * x + c] = static_cast<std::uint8_t>(std::clamp(level + 0.5F, 0.0F, 255.0F));
      }
    }
  }
}

}  // namespace

void LevelSeams(Cpu& cpu, Atlas& atlas) {
  if (atlas.nodes.empty()) return;
  const std::vector<Seam> seams = FindSeams(cpu, atlas);
  const std::vector<Vec3f> offsets = FitOffsets(atlas, seams);
  std::vector<Change> changes(atlas.nodes.size());
  for (const auto& [first, second, step] : seams) {
    constexpr float kMostLevels = 20;  // More is a misplaced edge, which would streak.
    Vec3f half =
        (step + offsets[atlas.nodes[second].chart] - offsets[atlas.nodes[first].chart]) / 2.0F;
    for (float& level : half.entries) level = std::clamp(level, -kMostLevels, kMostLevels);
    changes[first] += WithWeight(half);
    changes[second] += WithWeight(-half);
  }
  cpu.ForEach(static_cast<int>(atlas.charts.size()), [&](int i) {
    Fade(atlas, atlas.charts[i], changes);
    Retouch(atlas.charts[i], offsets[i], changes, atlas);
  });
}

}  // namespace rayweld::dense
