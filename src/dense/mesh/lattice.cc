#include "dense/mesh/lattice.h"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <atomic>
#include <bit>

#include "base/require.h"
#include "runtime/host/loops.h"

namespace rayweld::dense {

KeySet::KeySet(Cpu& cpu, std::vector<Key> keys) : keys_(std::move(keys)) {
  constexpr std::size_t kMostKeys = 250'000'000;  // So that an int counts the children of cells.
  cpu.Execute([&] { tbb::parallel_sort(keys_); });
  keys_.erase(std::unique(keys_.begin(), keys_.end()), keys_.end());
  keys_.shrink_to_fit();
  Require(keys_.size() <= kMostKeys,
          "the cloud is too large for one mesh; lower the size of the photos");
  slots_.assign(std::bit_ceil(3 * keys_.size() + 1), kMissing);
  ForEachLight(cpu, size(), [&](int index) {
    for (std::size_t slot = SlotOf(keys_[index]);; slot = (slot + 1) & (slots_.size() - 1)) {
      int expected = kMissing;
      if (std::atomic_ref(slots_[slot]).compare_exchange_strong(expected, index)) return;
    }
  });
}

}  // namespace rayweld::dense
