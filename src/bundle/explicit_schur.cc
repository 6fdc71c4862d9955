#include "bundle/explicit_schur.h"

#include <algorithm>
#include <utility>

namespace rayweld {

TileStructure SchurStructure(const ViewPairs& pairs, const Unknowns& unknowns) {
  // A view's unknowns lie in few tiles, so one of them stands for each tile.
  std::vector<std::vector<int>> samples(unknowns.of_slot.size() / unknowns.view_size);
  for (std::size_t slot = 0; slot < unknowns.of_slot.size(); ++slot) {
    const int unknown = unknowns.of_slot[slot];
    std::vector<int>& sample = samples[slot / unknowns.view_size];
    const auto in_same_tile = [&](int other) { return other / kTileSide == unknown / kTileSide; };
    if (unknown != kFixedSlot && std::ranges::none_of(sample, in_same_tile)) {
      sample.push_back(unknown);
    }
  }
  TileStructure structure(unknowns.count());
  for (const TermChunk& chunk : pairs.host_chunks) {
    for (const int i : samples[chunk.first_view]) {
      for (const int j : samples[chunk.second_view]) structure.Add(i, j);
    }
  }
  return structure;
}

}  // namespace rayweld
