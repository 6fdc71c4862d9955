#include "bundle/visibility.h"

#include <bit>

#include "runtime/primitives.h"
#include "runtime/run.h"

namespace rayweld {

Visibility::Visibility(Context& context, int views, int points, std::span<const int> view_of,
                       std::span<const int> point_of)
    : view_of_(ToDevice(context, view_of)),
      point_of_(ToDevice(context, point_of)),
      point_offsets_(context, points + 1),
      by_view_(context, std::ssize(view_of)),
      view_offsets_(context, views + 1) {
  Run(context, FindKeyOffsets<int>{.sorted_keys = point_of_, .offsets = point_offsets_});
  Buffer<std::uint32_t> keys(context, view_of_.size());
  Run(context, KeyByView{.view_of = view_of_, .keys = keys, .observations = by_view_});
  SortByKey(context, keys, by_view_,
            static_cast<int>(std::bit_width(static_cast<unsigned>(views))));
  Run(context, FindKeyOffsets<std::uint32_t>{.sorted_keys = keys, .offsets = view_offsets_});
}

}  // namespace rayweld
