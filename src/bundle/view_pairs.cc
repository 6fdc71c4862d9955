#include "bundle/view_pairs.h"

#include <bit>

#include "runtime/memory.h"
#include "runtime/primitives.h"
#include "runtime/run.h"

namespace rayweld {

ViewPairs::ViewPairs(Context& context, const VisibilityView& visibility) {
  Buffer<int> offsets(context, visibility.observations() + 1);
  Run(context, CountTerms{.visibility = visibility, .counts = offsets});
  ExclusiveScan(context, offsets);
  const int count = ReadElement(context, offsets.span(), visibility.observations());

  Buffer<std::uint32_t> keys(context, count);
  terms = {context, count};
  Run(context,
      ListTerms{.visibility = visibility, .offsets = offsets, .keys = keys, .terms = terms});
  const auto key_limit = Square(static_cast<std::uint64_t>(visibility.views()));
  SortByKey(context, keys, terms, static_cast<int>(std::bit_width(key_limit)));

  Buffer<int> numbers(context, count + 2);
  Run(context, MarkChunks{.keys = keys, .marks = numbers});
  ExclusiveScan(context, numbers);
  chunks = {context, ReadElement(context, numbers.span(), count + 1)};
  Run(context,
      ListChunks{.keys = keys, .numbers = numbers, .views = visibility.views(), .chunks = chunks});
  host_chunks = ToHost(context, chunks);
  host_chunks.pop_back();
}

}  // namespace rayweld
