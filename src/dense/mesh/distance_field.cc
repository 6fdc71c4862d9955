#include "dense/mesh/distance_field.h"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <cmath>

#include "math/rank.h"
#include "runtime/host/loops.h"

namespace rayweld::dense {
namespace {

/// The side of a cell over the size of its points. Patches of 11 pixels resolve no finer.
constexpr double kCellPoints = 2.5;
/// That of the median point.
constexpr int kUsualLevel = 4;
/// In cells. It reaches every corner of the cells around a point.
constexpr float kKernelRadius = 1.8F;

bool IsUsable(const DensePoint& point) {
  return point.size > 0 &&
         std::isfinite(point.size + Norm(Vec3f{point.position}) + Norm(Vec3f{point.normal}));
}

Key NearestCorner(const Vec3d& place) {
  const auto round = [&](int axis) { return static_cast<int>(std::lround(place[axis])); };
  return KeyAt(round(0), round(1), round(2));
}

}  // namespace

DistanceField::DistanceField(Cpu& cpu, const PointCloud& cloud) {
  const std::vector<DensePoint>& points = cloud.points;
  std::array<std::vector<float>, 4> columns;
  for (std::size_t i = 0; i < points.size(); i += 1 + points.size() / 10'000) {
    if (!IsUsable(points[i])) continue;
    for (int axis = 0; axis < 3; ++axis) columns[axis].push_back(points[i].position[axis]);
    columns[3].push_back(points[i].size);
  }
  if (columns[3].empty()) return;
  centre_ = {Median(columns[0]), Median(columns[1]), Median(columns[2])};
  finest_side_ = kCellPoints * Median(columns[3]) / (1 << kUsualLevel);

  const auto place_of = [&](int level, int point) {
    return (Cast<double>(Vec3f{points[point].position}) - centre_) / SideOf(level);
  };
  struct Entry {
    Key corner;
    int point;
    auto operator<=>(const Entry&) const = default;
  };
  Lists<Entry> entries = SortIntoLists<Entry>(
      cpu, static_cast<int>(points.size()), kLevels, [&](int i, const auto& put) {
        if (!IsUsable(points[i])) return;
        int level = std::clamp(
            std::ilogb(std::numbers::sqrt2 * kCellPoints * points[i].size / finest_side_), 0,
            kLevels - 1);
        while (level < kLevels && Norm(place_of(level, i)) > 0.9 * kKeyBias) ++level;
        if (level < kLevels) put(level, Entry{NearestCorner(place_of(level, i)), i});
      });
  for (int level = 0; level < kLevels; ++level) {
    const std::span own(entries.values.data() + entries.offsets[level], entries[level].size());
    cpu.Execute([&] { tbb::parallel_sort(own.begin(), own.end()); });
    const std::vector<int> firsts = IndicesWhere(cpu, static_cast<int>(own.size()), [&](int i) {
      return i == 0 || own[i].corner != own[i - 1].corner;
    });
    std::vector<Key> corners(firsts.size());
    levels_[level].samples.resize(firsts.size());
    ForEachLight(cpu, static_cast<int>(firsts.size()), [&](int index) {
      const Key corner = corners[index] = own[firsts[index]].corner;
      Sample sum{};
      for (std::size_t i = firsts[index]; i < own.size() && own[i].corner == corner; ++i) {
        const DensePoint& point = points[own[i].point];
        sum.offset += Cast<float>(place_of(level, own[i].point) - PlaceOf(corner));
        sum.normal += Vec3f{point.normal};
        sum.colour += Cast<float>(Vec3<std::uint8_t>{point.colour});
        ++sum.weight;
      }
      constexpr float kFullCell = 3;  // Points, where each cell is as large as it may be.
      levels_[level].samples[index] = {sum.offset / sum.weight, sum.normal / sum.weight,
                                       sum.colour / sum.weight,
                                       std::min(sum.weight / kFullCell, 1.0F)};
    });
    levels_[level].corners = KeySet(cpu, std::move(corners));
  }
}

// Coarser points count only where those of this level are too few.
FieldValue DistanceField::At(int level, Key corner) const {
  FieldValue sum;
  for (int up = 0; up <= 2 && level + up < kLevels && sum.weight < 1; ++up) {
    const auto& [corners, samples] = levels_[level + up];
    if (corners.size() == 0) continue;
    const Vec3d place = PlaceOf(corner) / (1 << up);
    const Key nearest = up == 0 ? corner : NearestCorner(place);
    const Vec3f from_nearest = Cast<float>(place - PlaceOf(nearest));
    for (int i = 0; i < 27; ++i) {
      const Vec3<int> step{i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
      const int index = corners.Find(nearest + Offset(step[0], step[1], step[2]));
      if (index == KeySet::kMissing) continue;
      const Sample& sample = samples[index];
      const Vec3f away = from_nearest - Cast<float>(step) - sample.offset;
      const float weight =
          sample.weight * Square(std::max(0.0F, 1 - SquaredNorm(away) / Square(kKernelRadius)));
      sum.distance += weight * Dot(sample.normal, away) * static_cast<float>(1 << (level + up));
      sum.colour += weight * sample.colour;
      sum.weight += weight;
    }
  }
  if (sum.weight == 0) return {};
  return {sum.distance / sum.weight, sum.weight, sum.colour / sum.weight};
}

}  // namespace rayweld::dense
