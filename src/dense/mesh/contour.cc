#include "dense/mesh/contour.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "runtime/host/loops.h"

namespace rayweld::dense {
namespace {

/// Of the field where an edge crosses it. That ends a surface half a cell past its last point.
constexpr float kLeastCrossingWeight = 0.6F;

/// All that `emit(i, list)` adds for i in [0, count), in order.
template <class T, class Emit>
std::vector<T> Collect(Cpu& cpu, int count, const Emit& emit) {
  const Shares shares(count, kLightGrain / 8);
  std::vector<std::vector<T>> parts(shares.size());
  shares.ForEach(cpu, [&](int share, int begin, int end) {
    std::vector<T> own;
    for (int i = begin; i < end; ++i) emit(i, own);
    parts[share] = std::move(own);
  });
  std::vector<T> all;
  for (const std::vector<T>& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

/// An edge that the surface crosses, and the leaves around it, anticlockwise from outside.
struct Crossing {
  std::array<int, 4> leaves;
  Vec3f position;
  Vec3f colour;
};

/// Each level lists blocks: the cells of the next level that are split into eight of its own.
class Octree {
 public:
  Octree(Cpu& cpu, const DistanceField& field) : cpu_(cpu), field_(field) {
    int top = kLevels - 1;
    while (top > 0 && field.occupied(top).size() == 0) --top;
    for (int level = 0; level <= top; ++level) {
      blocks_[level] = KeySet(cpu, BlocksAt(level));
      first_leaf_[level + 1] = first_leaf_[level] + 8 * blocks_[level].size();
      leaves_ = first_leaf_[level + 1];
    }
  }

  int leaves() const { return leaves_; }

  std::vector<Crossing> Crossings() const {
    std::vector<Crossing> crossings;
    KeySet finer;
    HostArray<FieldValue> finer_values;
    for (int level = 0; level < kLevels; ++level) {
      KeySet corners(cpu_, CornersAt(level));
      // A place has one value, whichever level asks.
      HostArray<FieldValue> values = Tabulate(
          cpu_, corners.size(),
          [&](int i) {
            const int same = finer.Find(Doubled(corners[i]));
            return same == KeySet::kMissing ? field_.At(level, corners[i]) : finer_values[same];
          },
          kLightGrain / 8);
      const auto found =
          Collect<Crossing>(cpu_, corners.size(), [&](int i, std::vector<Crossing>& list) {
            for (int axis = 0; axis < 3 && values[i].weight > 0; ++axis) {
              const int next = corners.Find(corners[i] + Along(axis));
              if (next == KeySet::kMissing) continue;
              if (const auto crossing = Cross(level, corners[i], axis, values[i], values[next]))
                list.push_back(*crossing);
            }
          });
      crossings.insert(crossings.end(), found.begin(), found.end());
      finer = std::move(corners);
      finer_values = std::move(values);
    }
    return crossings;
  }

 private:
  static constexpr int kLevels = DistanceField::kLevels;

  /// Those of the eight cells around each occupied corner, and those that hold finer blocks.
  std::vector<Key> BlocksAt(int level) const {
    const KeySet& occupied = field_.occupied(level);
    std::vector<Key> keys = Collect<Key>(cpu_, occupied.size(), [&](int i, std::vector<Key>& list) {
      for (int cell = 0; cell < 8; ++cell) {
        if ((cell & Octant(occupied[i])) == 0)
          list.push_back(Parent(occupied[i] - Offset(cell % 2, cell / 2 % 2, cell / 4)));
      }
    });
    for (int i = 0; level > 0 && i < blocks_[level - 1].size(); ++i)
      keys.push_back(Parent(blocks_[level - 1][i]));
    return keys;
  }

  std::vector<Key> CornersAt(int level) const {
    const KeySet& blocks = blocks_[level];
    return Collect<Key>(cpu_, blocks.size(), [&](int i, std::vector<Key>& list) {
      std::array<bool, 8> has_owner{};
      for (int side = 1; side < 8; ++side)
        has_owner[side] = blocks.Has(blocks[i] + Offset(side % 2, side / 2 % 2, side / 4));
      for (int corner = 0; corner < 27; ++corner) {
        const std::array step{corner % 3, corner / 3 % 3, corner / 9};
        if (!has_owner[step[0] / 2 + step[1] / 2 * 2 + step[2] / 2 * 4])
          list.push_back(Doubled(blocks[i]) + Offset(step[0], step[1], step[2]));
      }
    });
  }

  /// The leaf that holds a cell, unless the cell is split or lies outside the tree.
  std::optional<int> LeafOf(int level, Key cell) const {
    if (level > 0 && blocks_[level - 1].Has(cell)) return std::nullopt;
    for (; level < kLevels; ++level, cell = Parent(cell)) {
      const int block = blocks_[level].Find(Parent(cell));
      if (block != KeySet::kMissing) return first_leaf_[level] + 8 * block + Octant(cell);
    }
    return std::nullopt;
  }

  std::optional<Crossing> Cross(int level, Key corner, int axis, const FieldValue& from,
                                const FieldValue& to) const {
    if (to.weight == 0 || (from.distance < 0) == (to.distance < 0)) return std::nullopt;
    const float share = from.distance / (from.distance - to.distance);
    if (from.weight + share * (to.weight - from.weight) < kLeastCrossingWeight) return std::nullopt;
    const Vec3d start = field_.PositionOf(level, corner);
    Crossing crossing{.position = Cast<float>(
                          start + (field_.PositionOf(level, corner + Along(axis)) - start) * share),
                      .colour = from.colour + share * (to.colour - from.colour)};
    const Key u = Along((axis + 1) % 3);
    const Key v = Along((axis + 2) % 3);
    for (int i = 0; const Key cell : {corner - u - v, corner - v, corner, corner - u}) {
      const std::optional<int> leaf = LeafOf(level, cell);
      if (!leaf) return std::nullopt;
      crossing.leaves[i++] = *leaf;
    }
    if (to.distance < 0) std::ranges::reverse(crossing.leaves);
    return crossing;
  }

  Cpu& cpu_;
  const DistanceField& field_;
  std::array<KeySet, kLevels> blocks_;
  std::array<int, kLevels + 1> first_leaf_{};
  int leaves_ = 0;
};

}  // namespace

Mesh Contour(Cpu& cpu, const DistanceField& field) {
  const Octree tree(cpu, field);
  std::vector<Crossing> crossings = tree.Crossings();
  struct Sum {
    Vec3d position;
    Vec3f colour;
    float count;
  };
  std::vector<Sum> sums;
  HostArray<int> vertex_of = Repeated(cpu, tree.leaves(), -1);
  for (Crossing& crossing : crossings) {
    for (int& leaf : crossing.leaves) {
      if (vertex_of[leaf] < 0) {
        vertex_of[leaf] = static_cast<int>(sums.size());
        sums.emplace_back();
      }
      leaf = vertex_of[leaf];
      sums[leaf].position += Cast<double>(crossing.position);
      sums[leaf].colour += crossing.colour;
      ++sums[leaf].count;
    }
  }
  Mesh mesh;
  for (const auto& [position, colour, count] : sums) {
    mesh.vertices.push_back(Cast<float>(position / count).entries);
    mesh.colours.push_back(Cast<std::uint8_t>(colour / count + Vec3f{0.5F, 0.5F, 0.5F}).entries);
  }
  mesh.triangles = Collect<Triangle>(
      cpu, static_cast<int>(crossings.size()), [&](int i, std::vector<Triangle>& list) {
        const auto corner = [&](int n) {
          return static_cast<std::uint32_t>(crossings[i].leaves[n % 4]);
        };
        const auto diagonal = [&](int n) {
          return SquaredNorm(Vec3f{mesh.vertices[corner(n)]} - Vec3f{mesh.vertices[corner(n + 2)]});
        };
        const int first = diagonal(1) < diagonal(0) ? 1 : 0;
        for (const int n : {first, first + 2}) {
          const Triangle triangle{corner(n), corner(n + 1), corner(n + 2)};
          if (triangle[0] != triangle[1] && triangle[1] != triangle[2] &&
              triangle[0] != triangle[2])
            list.push_back(triangle);
        }
      });
  return mesh;
}

}  // namespace rayweld::dense
