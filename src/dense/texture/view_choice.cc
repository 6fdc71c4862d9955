#include "dense/texture/view_choice.h"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "dense/grid.h"
#include "dense/texture/raster.h"
#include "runtime/atomic.h"
#include "runtime/backend.h"
#include "runtime/host/loops.h"
#include "runtime/ordered_pipeline.h"

namespace rayweld::dense {
namespace {

struct Offer {
  int view = kNone;
  float quality = 0;
};
using Offers = std::array<Offer, 4>;  ///< The best first.

/// A run of triangles, which a view skips as a whole if it faces elsewhere.
struct Stretch {
  static constexpr int kTriangles = 512;
  Vec3d centre;
  double radius;
};

std::vector<Stretch> RunsOf(Cpu& cpu, const Mesh& mesh) {
  const auto count = static_cast<int>(mesh.triangles.size());
  std::vector<Stretch> runs(DivideUp(count, Stretch::kTriangles));
  cpu.ForEach(static_cast<int>(runs.size()), [&](int run) {
    const int first = run * Stretch::kTriangles;
    const Vec3f middle{
        mesh.vertices[mesh.triangles[std::min(first + Stretch::kTriangles / 2, count - 1)][0]]};
    float radius = 0;
    for (int i = first; i < std::min(first + Stretch::kTriangles, count); ++i) {
      for (const std::uint32_t vertex : mesh.triangles[i])
        radius = std::max(radius, SquaredNorm(Vec3f{mesh.vertices[vertex]} - middle));
    }
    runs[run] = {Cast<double>(middle) + Vec3d{mesh.origin}, std::sqrt(radius)};
  });
  return runs;
}

bool MaySee(const Viewpoint& view, const Stretch& run) {
  const Vec3d local = view.camera_from_world * run.centre;
  const Mat3d& k = view.calibration;
  const std::array sides{Row(k, 0), Row(k, 1), view.width * Row(k, 2) - Row(k, 0),
                         view.height * Row(k, 2) - Row(k, 1)};
  return std::ranges::all_of(
      sides, [&](const Vec3d& side) { return Dot(Normalized(side), local) > -run.radius; });
}

/// The sums of the triangles around each vertex, which are steadier than one triangle's own.
std::vector<Vec3f> VertexNormals(const Mesh& mesh) {
  std::vector<Vec3f> normals(mesh.vertices.size());
  for (const Triangle& triangle : mesh.triangles) {
    const Vec3f a{mesh.vertices[triangle[0]]};
    const Vec3f normal =
        Cross(Vec3f{mesh.vertices[triangle[1]]} - a, Vec3f{mesh.vertices[triangle[2]]} - a);
    for (const std::uint32_t vertex : triangle) normals[vertex] += normal;
  }
  return normals;
}

bool IsInside(const Viewpoint& view, const Vec3f& seen) {
  return seen[2] > 0 && seen[0] >= 0 && seen[1] >= 0 && seen[0] <= view.width - 1.0F &&
         seen[1] <= view.height - 1.0F;
}

/// The mesh as one view sees it.
class Sight {
 public:
  Sight(Cpu& cpu, const Mesh& mesh, std::span<const Stretch> runs, const Viewpoint& view)
      : cpu_(cpu),
        mesh_(mesh),
        view_(view),
        project_(view, mesh),
        runs_(IndicesWhere(cpu, static_cast<int>(runs.size()),
                           [&](int i) { return MaySee(view, runs[i]); })),
        nearest_{nullptr, view.width / kShrink + 1, view.height / kShrink + 1},
        depths_(Repeated(cpu, nearest_.size(), std::numeric_limits<int>::max())) {
    nearest_.data = depths_.data();
    ForEachTriangle([&](int /*triangle*/, const std::array<Vec3f, 3>& seen) { Draw(seen); });
  }

  void AddOffers(int index, std::span<const Vec3f> normals, const ViewPixels& pixels,
                 std::span<Offers> offers) const {
    ForEachTriangle([&](int triangle, const std::array<Vec3f, 3>& seen) {
      Vec3f normal{};
      for (const std::uint32_t vertex : mesh_.triangles[triangle]) normal += normals[vertex];
      const float cosine =
          Dot(Normalized(normal),
              Normalized(project_.centre() - Vec3f{mesh_.vertices[mesh_.triangles[triangle][0]]}));
      const auto shows = [&](const Vec3f& point) { return Shows(point, cosine, pixels.mask); };
      if (!(cosine > 0) || !std::ranges::all_of(seen, shows) ||
          !shows((seen[0] + seen[1] + seen[2]) / 3.0F))
        return;
      Offer offer{index, cosine * Square(static_cast<float>(view_.focal_px()) / seen[0][2])};
      if (offer.quality <= offers[triangle].back().quality) return;
      offer.quality *= Likeness(triangle, seen, pixels.image);
      for (Offer& held : offers[triangle]) {
        if (offer.quality > held.quality) std::swap(offer, held);
      }
    });
  }

 private:
  static constexpr int kShrink =
      2;  ///< Of the depth buffer, whose pixels are then a triangle's size.

  template <class Visit>
  void ForEachTriangle(const Visit& visit) const {
    cpu_.ForEach(static_cast<int>(runs_.size()), [&](int run) {
      const int first = runs_[run] * Stretch::kTriangles;
      for (int i = first;
           i < std::min<std::int64_t>(first + Stretch::kTriangles, std::ssize(mesh_.triangles));
           ++i) {
        std::array<Vec3f, 3> seen{};
        for (int corner = 0; corner < 3; ++corner)
          seen[corner] = project_(mesh_.vertices[mesh_.triangles[i][corner]]);
        if (seen[0][2] > 0 && seen[1][2] > 0 && seen[2][2] > 0) visit(i, seen);
      }
    });
  }

  /// Positive floats are in the order of their bits.
  void Draw(const std::array<Vec3f, 3>& seen) const {
    const auto small = [&](int i) { return Vec2f{seen[i][0], seen[i][1]} / float{kShrink}; };
    const Vec3f inverses{1 / seen[0][2], 1 / seen[1][2], 1 / seen[2][2]};
    ForEachPixelNear({small(0), small(1), small(2)}, 0, nearest_.width, nearest_.height,
                     [&](int x, int y, const Vec3f& shares) {
                       if (std::ranges::min(shares.entries) >= 0)
                         AtomicMin(nearest_(x, y), std::bit_cast<int>(1 / Dot(shares, inverses)));
                     });
  }

  /// Something that the mesh lacks may stand in front, such as a branch or a passer-by. The
  /// vertices have the colours of views that saw the surface itself.
  float Likeness(int triangle, const std::array<Vec3f, 3>& seen, const ImageView& image) const {
    constexpr float kUsualLevels = 25;  // By which exposure and fine texture make them differ.
    const int channels = Describe(image.format).samples;
    int sum = 0;
    for (int corner = 0; corner < 3; ++corner) {
      const std::uint8_t* pixel = image.row(static_cast<int>(seen[corner][1])) +
                                  channels * static_cast<int>(seen[corner][0]);
      for (int c = 0; c < 3; ++c)
        sum += std::abs(pixel[c % channels] - mesh_.colours[mesh_.triangles[triangle][corner]][c]);
    }
    return 1 / Square(1 + Square(static_cast<float>(sum) / (9 * kUsualLevels)));
  }

  bool Shows(const Vec3f& seen, float cosine, const std::optional<ImageView>& mask) const {
    constexpr float kSlackPx = 5;  // Of depth, over the cosine: the step to the next sample.
    if (!IsInside(view_, seen)) return false;
    if (mask && mask->row(static_cast<int>(seen[1]))[static_cast<int>(seen[0])] == 0) return false;
    const float slack = kSlackPx / static_cast<float>(view_.focal_px()) / std::max(cosine, 0.2F);
    const int* found = nearest_.At(seen[0] / kShrink, seen[1] / kShrink);
    return found != nullptr && std::bit_cast<int>(seen[2] / (1 + slack)) <= *found;
  }

  Cpu& cpu_;
  const Mesh& mesh_;
  const Viewpoint& view_;
  Projector project_;
  std::vector<int> runs_;
  Grid<int> nearest_;
  HostArray<int> depths_;
};

/// Iterated conditional modes, forwards and backwards in turn.
void Agree(const Adjacency& adjacency, std::span<const Offers> offers, std::vector<int>& chosen) {
  constexpr int kSweeps = 4;
  constexpr float kSeamCost = 0.7F;  // For an edge, as a share of the best quality.
  const auto count = static_cast<int>(chosen.size());
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (int step = 0; step < count; ++step) {
      const int i = sweep % 2 == 0 ? step : count - 1 - step;
      const auto seams = [&](int view) {
        return std::ranges::count_if(
            adjacency[i], [&](int other) { return other != kNone && chosen[other] != view; });
      };
      if (seams(chosen[i]) == 0) continue;
      chosen[i] = std::ranges::max(offers[i], {}, [&](const Offer& offer) {
                    return offer.view == kNone
                               ? -HUGE_VALF
                               : offer.quality / offers[i][0].quality -
                                     kSeamCost * static_cast<float>(seams(offer.view));
                  }).view;
    }
  }
}

/// What no view was found to see is mostly a fold of a pixel or two, so a neighbour's view serves.
void Spread(const Mesh& mesh, const Adjacency& adjacency, std::span<const Viewpoint> views,
            std::vector<int>& chosen) {
  constexpr int kRings = 4;
  for (int ring = 0; ring < kRings; ++ring) {
    const std::vector<int> before = chosen;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      for (int edge = 0; edge < 3 && chosen[i] == kNone; ++edge) {
        const int view = adjacency[i][edge] == kNone ? kNone : before[adjacency[i][edge]];
        if (view == kNone) continue;
        const Projector project(views[view], mesh);
        const auto is_inside = [&](std::uint32_t vertex) {
          return IsInside(views[view], project(mesh.vertices[vertex]));
        };
        if (std::ranges::all_of(mesh.triangles[i], is_inside)) chosen[i] = view;
      }
    }
  }
}

}  // namespace

Adjacency FindAdjacency(Context& context, const Mesh& mesh) {
  struct Edge {
    std::uint64_t ends;
    int side;
    auto operator<=>(const Edge&) const = default;
  };
  Cpu& cpu = context.backend().cpu();
  HostArray<Edge> edges = Tabulate(cpu, static_cast<int>(3 * mesh.triangles.size()), [&](int side) {
    const auto [low, high] =
        std::minmax(mesh.triangles[side / 3][side % 3], mesh.triangles[side / 3][(side + 1) % 3]);
    return Edge{std::uint64_t{low} << 32U | high, side};
  });
  cpu.Execute([&] { tbb::parallel_sort(edges); });
  Adjacency adjacency(mesh.triangles.size(), {kNone, kNone, kNone});
  for (std::size_t i = 1; i < edges.size(); ++i) {
    if (edges[i].ends != edges[i - 1].ends) continue;
    adjacency[edges[i].side / 3][edges[i].side % 3] = edges[i - 1].side / 3;
    adjacency[edges[i - 1].side / 3][edges[i - 1].side % 3] = edges[i].side / 3;
  }
  return adjacency;
}

std::vector<int> ChooseViews(Context& context, const Mesh& mesh, const Adjacency& adjacency,
                             std::span<const Viewpoint> views, const PixelSource& pixels) {
  Cpu& cpu = context.backend().cpu();
  const std::vector<Stretch> runs = RunsOf(cpu, mesh);
  const std::vector<Vec3f> normals = VertexNormals(mesh);
  std::vector<Offers> offers(mesh.triangles.size());
  int next = 0;
  RunInOrder(
      cpu, views.size(), context.threads() + 1,
      [&](std::size_t view) { return pixels(static_cast<int>(view)); },
      [&](const ViewPixels& found) {
        Sight(cpu, mesh, runs, views[next]).AddOffers(next, normals, found, offers);
        context.backend().Report({"choose views", ++next, std::ssize(views)});
      });
  std::vector<int> chosen(offers.size());
  std::ranges::transform(offers, chosen.begin(), [](const Offers& own) { return own[0].view; });
  Agree(adjacency, offers, chosen);
  Spread(mesh, adjacency, views, chosen);
  return chosen;
}

}  // namespace rayweld::dense
