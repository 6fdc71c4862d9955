// Sparse sets of the points of an integer lattice.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "math/matrix.h"
#include "runtime/cpu.h"

namespace rayweld::dense {

/// Three coordinates of 21 bits, each above a bias, so that keys are added as vectors are.
using Key = std::uint64_t;

inline constexpr int kKeyBits = 21;
inline constexpr int kKeyBias = 1 << (kKeyBits - 1);

constexpr Key Offset(std::int64_t x, std::int64_t y, std::int64_t z) {
  return static_cast<Key>(x + (y + z * (1 << kKeyBits)) * (1 << kKeyBits));
}
constexpr Key KeyAt(int x, int y, int z) {
  return Offset(x + kKeyBias, y + kKeyBias, z + kKeyBias);
}
constexpr Key Along(int axis) { return Key{1} << (kKeyBits * axis); }
constexpr int Coordinate(Key key, int axis) {
  return static_cast<int>(key >> (kKeyBits * axis) & (2U * kKeyBias - 1)) - kKeyBias;
}
/// A cell has the key of its lowest corner. This is the cell of twice the side that holds one.
constexpr Key Parent(Key key) {
  return KeyAt(Coordinate(key, 0) >> 1, Coordinate(key, 1) >> 1, Coordinate(key, 2) >> 1);
}
/// The same place, in the lattice of half the side.
constexpr Key Doubled(Key key) { return 2 * key - KeyAt(0, 0, 0); }
/// Which of its parent's eight it is.
constexpr int Octant(Key key) {
  return static_cast<int>((key & 1U) | (key >> (kKeyBits - 1) & 2U) |
                          (key >> (2 * kKeyBits - 2) & 4U));
}
constexpr Vec3d PlaceOf(Key key) {
  return {1.0 * Coordinate(key, 0), 1.0 * Coordinate(key, 1), 1.0 * Coordinate(key, 2)};
}

/// Distinct keys in rising order, with a hash table of their indices.
class KeySet {
 public:
  KeySet() = default;
  KeySet(Cpu& cpu, std::vector<Key> keys);

  int size() const { return static_cast<int>(keys_.size()); }
  Key operator[](int index) const { return keys_[index]; }

  static constexpr int kMissing = -1;
  int Find(Key key) const {
    for (std::size_t slot = SlotOf(key);; slot = (slot + 1) & (slots_.size() - 1)) {
      if (slots_[slot] == kMissing || keys_[slots_[slot]] == key) return slots_[slot];
    }
  }
  bool Has(Key key) const { return Find(key) != kMissing; }

 private:
  /// Runs of eight along x stay together, as they are looked up together.
  std::size_t SlotOf(Key key) const {
    return (((key >> 3U) * 0x9e3779b97f4a7c15ULL >> 32U) + key % 8) & (slots_.size() - 1);
  }

  std::vector<Key> keys_;
  std::vector<int> slots_{kMissing};
};

}  // namespace rayweld::dense
