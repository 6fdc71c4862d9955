// Order statistics, on the host.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <utility>
#include <vector>

namespace rayweld {

/// The value that would be at index `rank` if they were sorted.
template <class T>
T Ranked(std::vector<T> values, std::size_t rank) {
  assert(rank < values.size());
  std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank));
  return values[rank];
}

/// Of an even count, the higher of the middle two.
template <class T>
T Median(std::vector<T> values) {
  const std::size_t middle = values.size() / 2;
  return Ranked(std::move(values), middle);
}

}  // namespace rayweld
