#include "bundle/unknowns.h"

#include <numeric>

namespace rayweld {

DeviceUnknowns::DeviceUnknowns(Context& context, const Unknowns& unknowns)
    : of_slot(ToDevice(context, unknowns.of_slot)) {
  std::vector<int> offsets(unknowns.count() + 1);
  for (const int unknown : unknowns.of_slot) {
    if (unknown != kFixedSlot) ++offsets[unknown];
  }
  // Each offset starts at its list's end, and filling from the back brings it to the beginning.
  std::inclusive_scan(offsets.begin(), offsets.end(), offsets.begin());
  std::vector<int> host_slots(offsets.back());
  for (int slot = static_cast<int>(unknowns.of_slot.size()) - 1; slot >= 0; --slot) {
    const int unknown = unknowns.of_slot[slot];
    if (unknown != kFixedSlot) host_slots[--offsets[unknown]] = slot;
  }
  slot_offsets = ToDevice(context, offsets);
  slots = ToDevice(context, host_slots);
}

}  // namespace rayweld
