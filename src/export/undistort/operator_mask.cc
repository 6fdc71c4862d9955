// An operator has too few features to be outlined by them, but has edges that keep their place and
// direction in all panoramas, whatever the exposure. So do a wall's edges along the path, and the
// far scenery of a camera that never turns. The poses tell which edges would have moved if they
// were the scene's. Those are joined into outlines, and the outlines are filled.
#include "export/undistort/operator_mask.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "math/lens.h"
#include "math/rigid.h"
#include "rayweld/image_io.h"
#include "rayweld/image_ops.h"
#include "runtime/backend.h"
#include "runtime/ordered_pipeline.h"

namespace rayweld {
namespace {

// Of the grid on which all is measured. A cell is 0.7°.
constexpr int kColumns = 512;
constexpr int kRows = 256;
constexpr int kCells = kColumns * kRows;

/// Panoramas. In fewer, edges agree by chance all over. The upper limit bounds the time.
constexpr std::size_t kFewestPanoramas = 5;
constexpr std::size_t kMostPanoramas = 24;
/// Cells of blur: for a thin pole, and for a person who sways.
constexpr std::array kEdgeBlurs{0.7F, 2.5F};
/// A factor for those. What survives that much blur is shading, which hardly changes as it moves.
constexpr float kShadingBlur = 3;
/// A share of white across two cells, at which an edge counts half.
constexpr double kFaintEdge = 1.0 / 255;
/// The length of an edge's mean direction, which is 1 if it is strong and the same in every
/// panorama. It must also pass the second number over the root of their count, which chance does in
/// about one cell in fifty.
constexpr double kSteadyEdge = 0.68;
constexpr double kChanceEdge = 1.95;
/// Cells at the equator. Chance makes smaller specks.
constexpr double kLeastOutline = 40;
/// The same, of the edges in an outline that prove it to be the operator's.
constexpr double kLeastProof = 100;
/// A share of the usual density of points. An outline around more is the scene's: a camera that
/// turns to face something keeps that in its place too.
constexpr double kMaxPointDensity = 0.25;
/// The mean sine of the angle at which the camera's path crosses an edge that it must move.
constexpr double kCrossingSine = 0.3;
/// Radians by which the camera's turns move such an edge in the mean. The blur hides less.
constexpr double kTellingTurn = Radians(10);
/// Cells. An edge along the path counts this near to one across it.
constexpr int kOutlineReach = 14;
/// Rows from the top or bottom: 45°. An outline that comes this near to a pole hangs on it.
constexpr int kPolarRows = kRows / 4;
/// Columns on either side of a gap in such an outline that is closed: 25°.
constexpr int kGapColumns = 36;
/// Cells around what is found, for its sway and for the blur of its outline.
constexpr int kMaskMargin = 4;

using Cells = std::vector<std::uint8_t>;

/// Columns go round, and rows stop at the poles.
int CellAt(int x, int y) {
  return std::clamp(y, 0, kRows - 1) * kColumns + (x + kColumns) % kColumns;
}

double RowWidth(int y) { return std::sin(std::numbers::pi * (y + 0.5) / kRows); }

Cells Grown(Cells cells, int reach) {
  for (const int across : {1, 0}) {
    Cells grown(kCells);
    for (int cell = 0; cell < kCells; ++cell) {
      for (int step = -reach; cells[cell] != 0 && step <= reach; ++step) {
        grown[CellAt(cell % kColumns + step * across, cell / kColumns + step * (1 - across))] = 1;
      }
    }
    cells = std::move(grown);
  }
  return cells;
}

/// The cells of each connected part that is more than a speck.
std::vector<std::vector<int>> Outlines(Cells cells) {
  std::vector<std::vector<int>> outlines;
  for (int seed = 0; seed < kCells; ++seed) {
    if (std::exchange(cells[seed], 0) == 0) continue;
    std::vector<int> part{seed};
    double area = 0;
    for (std::size_t next = 0; next < part.size(); ++next) {
      const int x = part[next] % kColumns;
      const int y = part[next] / kColumns;
      area += RowWidth(y);
      for (int i = 0; i < 9; ++i) {
        const int neighbour = CellAt(x + i % 3 - 1, y + i / 3 - 1);
        if (std::exchange(cells[neighbour], 0) != 0) part.push_back(neighbour);
      }
    }
    if (area >= kLeastOutline) outlines.push_back(std::move(part));
  }
  return outlines;
}

/// Adds the direction of each cell's edge, eastwards and downwards, times its strength up to 1.
void AddEdges(const HostImage& grey, const HostImage& shading, double weight,
              std::vector<Vec2d>& sums) {
  for (int y = 0; y < kRows; ++y) {
    const double width = std::max(RowWidth(y), 0.2);  // Nearer to a pole, noise would take over.
    for (int x = 0; x < kColumns; ++x) {
      const auto gradient_of = [&](const HostImage& image) {
        const auto at = [&](int dx, int dy) -> double {
          return reinterpret_cast<const float*>(image.bytes.data())[CellAt(x + dx, y + dy)];
        };
        return Vec2d{(at(1, 0) - at(-1, 0)) / width, at(0, 1) - at(0, -1)};
      };
      const Vec2d gradient = gradient_of(grey);
      const Vec2d detail = gradient - gradient_of(shading);
      if (Dot(gradient, detail) <= 0) continue;
      const double strength = Dot(Normalized(gradient), detail);
      sums[CellAt(x, y)] += Normalized(gradient) * (weight * strength / (strength + kFaintEdge));
    }
  }
}

/// For each cell, the density of a camera's observations there over their mean on the sphere.
std::vector<double> PointDensities(const Model& model, int camera) {
  const Camera& lens = model.cameras[camera];
  std::vector<double> densities(kCells);
  double count = 0;
  for (const auto [view, feature] : model.observations) {
    if (model.views[view].camera != camera) continue;
    const auto [x, y] = model.views[view].pixels[feature];
    const auto part = [](double share) { return share > 0 ? std::min(share, 1.0) : 0; };
    ++densities[CellAt(static_cast<int>(part(x / lens.width) * kColumns),
                       static_cast<int>(part(y / lens.height) * kRows))];
    ++count;
  }
  constexpr double kSphereArea = kCells * 2 / std::numbers::pi;
  for (int cell = 0; cell < kCells && count > 0; ++cell)
    densities[cell] *= kSphereArea / (count * RowWidth(cell / kColumns));
  return densities;
}

/// How the camera moved between some of its panoramas, in its own axes.
class Motions {
 public:
  Motions(const Model& model, std::span<const int> views, std::span<const int> chosen) {
    const auto pose = [&](int i) {
      const int last = static_cast<int>(views.size()) - 1;
      return ToRigid(model.views[views[std::clamp(i, 0, last)]].camera_from_world);
    };
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      const Mat3d rotation = pose(chosen[i]).rotation;
      const Vec3d step = rotation * (Centre(pose(chosen[i] + 1)) - Centre(pose(chosen[i] - 1)));
      if (Norm(step) > 0) steps_.push_back(Normalized(step));
      const int other = chosen[(i + chosen.size() / 2) % chosen.size()];
      turns_.push_back(pose(other).rotation * Transpose(rotation));
    }
  }

  /// `across` is the unit vector on the sphere at right angles to an edge.
  bool PathCrosses(const Vec3d& across) const {
    double sum = 0;
    for (const Vec3d& step : steps_) sum += std::abs(Dot(step, across));
    return sum > kCrossingSine * static_cast<double>(steps_.size());
  }

  bool TurnsMove(const Vec3d& bearing, const Vec3d& across) const {
    double sum = 0;
    for (const Mat3d& turn : turns_) sum += std::abs(Dot(turn * bearing, across));
    return sum > kTellingTurn * static_cast<double>(turns_.size());
  }

 private:
  std::vector<Vec3d> steps_;
  std::vector<Mat3d> turns_;
};

struct SteadyEdges {
  Cells all = Cells(kCells);
  Cells crossed = Cells(kCells);  ///< By the path, so they are far away or the operator's.
  Cells turned = Cells(kCells);   ///< Against the camera's turns, so they are not far away.

  void Add(const std::vector<Vec2d>& means, double least, const Motions& motions) {
    const auto grid = ToIntrinsics(CentredCamera(Lens::kEquirectangular, kColumns, kRows, 0));
    Cells steady(kCells);
    std::ranges::transform(means, steady.begin(),
                           [&](const Vec2d& mean) { return Norm(mean) > least ? 1 : 0; });
    for (const std::vector<int>& outline : Outlines(std::move(steady))) {
      for (const int cell : outline) {
        const int row = cell / kColumns;
        const Vec3d bearing = Unproject(grid, Vec2d{1.0 * (cell % kColumns), 1.0 * row});
        const Vec3d east = Normalized(Vec3d{bearing[2], 0, -bearing[0]});
        const Vec3d across =
            Normalized(east * means[cell][0] + Cross(bearing, east) * means[cell][1]);
        all[cell] = 1;
        if (!motions.PathCrosses(across)) continue;
        crossed[cell] = 1;
        if (motions.TurnsMove(bearing, across)) turned[cell] = 1;
      }
    }
  }
};

/// Raises the narrow dips of a closed curve.
std::vector<int> WithoutGaps(std::vector<int> heights) {
  for (const int sign : {1, -1}) {
    const std::vector<int> before = heights;
    for (int x = 0; x < kColumns; ++x) {
      for (int step = -kGapColumns; step <= kGapColumns; ++step)
        heights[x] = sign * std::max(sign * heights[x], sign * before[CellAt(x + step, 0)]);
    }
  }
  return heights;
}

Cells FillOutlines(const SteadyEdges& edges, const std::vector<double>& point_densities) {
  Cells telling = Grown(edges.crossed, kOutlineReach);
  for (int cell = 0; cell < kCells; ++cell) telling[cell] &= edges.all[cell];

  Cells filled(kCells);
  std::vector<int> above_nadir(kColumns);
  for (const std::vector<int>& outline : Outlines(Grown(std::move(telling), 1))) {
    std::vector<int> top(kColumns, kRows);
    std::vector<int> bottom(kColumns, -1);
    double crossed_area = 0;
    double turned_area = 0;
    for (const int cell : outline) {
      top[cell % kColumns] = std::min(top[cell % kColumns], cell / kColumns);
      bottom[cell % kColumns] = std::max(bottom[cell % kColumns], cell / kColumns);
      crossed_area += edges.crossed[cell] * RowWidth(cell / kColumns);
      turned_area += edges.turned[cell] * RowWidth(cell / kColumns);
    }
    // Below the camera is the ground, which is never far away.
    if (std::ranges::max(bottom) >= kRows - kPolarRows && crossed_area >= kLeastProof) {
      for (int x = 0; x < kColumns; ++x) above_nadir[x] = std::max(above_nadir[x], kRows - top[x]);
    } else if (turned_area >= kLeastProof) {
      const bool hangs = std::ranges::min(top) < kPolarRows;
      std::vector<int> inside;
      double excess = 0;
      for (int x = 0; x < kColumns; ++x) {
        for (int y = hangs ? 0 : top[x]; y <= bottom[x]; ++y) {
          inside.push_back(CellAt(x, y));
          excess += (point_densities[inside.back()] - kMaxPointDensity) * RowWidth(y);
        }
      }
      if (excess > 0) continue;
      for (const int cell : inside) filled[cell] = 1;
    }
  }
  above_nadir = WithoutGaps(std::move(above_nadir));
  for (int x = 0; x < kColumns; ++x) {
    for (int y = kRows - above_nadir[x]; y < kRows; ++y) filled[CellAt(x, y)] = 1;
  }
  return filled;
}

}  // namespace

HostImage FindOperatorMask(Context& context, const Model& model, int camera,
                           const std::filesystem::path& photos) {
  HostImage mask{kColumns, kRows, PixelFormat::kGrey8, Cells(kCells, 255)};
  std::vector<int> views;
  for (int view = 0; view < std::ssize(model.views); ++view) {
    if (model.views[view].camera == camera) views.push_back(view);
  }
  if (views.size() < kFewestPanoramas) return mask;
  std::ranges::stable_sort(views, {}, [&](int view) { return model.views[view].name; });
  std::vector<int> chosen(std::min(views.size(), kMostPanoramas));
  for (std::size_t i = 0; i < chosen.size(); ++i)
    chosen[i] = static_cast<int>(i * views.size() / chosen.size());

  std::vector means(kEdgeBlurs.size(), std::vector<Vec2d>(kCells));
  const auto read = [&](std::size_t i) {
    return ReadPhoto(photos / model.views[views[chosen[i]]].name, {.colours = Colours::kGrey})
        .image;
  };
  const auto add = [&](const HostImage& panorama) {
    const Image small = ResizeImage(context, panorama.view(), kColumns, kRows);
    const Image levels = ConvertImage(context, small.view(), PixelFormat::kGreyFloat);
    const auto blurred = [&](float sigma) {
      return ToHost(context, GaussianBlur(context, levels.view(), {.sigma_px = sigma}).view());
    };
    for (std::size_t i = 0; i < kEdgeBlurs.size(); ++i) {
      AddEdges(blurred(kEdgeBlurs[i]), blurred(kShadingBlur * kEdgeBlurs[i]),
               1.0 / static_cast<double>(chosen.size()), means[i]);
    }
  };
  RunInOrder(context.backend().cpu(), chosen.size(), context.threads(), read, add);

  const Motions motions(model, views, chosen);
  const double least = std::max(kSteadyEdge, kChanceEdge / std::sqrt(chosen.size()));
  SteadyEdges edges;
  for (const std::vector<Vec2d>& at_one_blur : means) edges.Add(at_one_blur, least, motions);
  std::ranges::transform(Grown(FillOutlines(edges, PointDensities(model, camera)), kMaskMargin),
                         mask.bytes.begin(),
                         [](std::uint8_t is_operator) { return is_operator != 0 ? 0 : 255; });
  return mask;
}

}  // namespace rayweld
