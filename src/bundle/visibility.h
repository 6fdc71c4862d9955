// Which view sees which point, indexed both ways so that every sum has a fixed order.
#pragma once

#include <cstdint>
#include <span>

#include "rayweld/buffer.h"
#include "runtime/step.h"

namespace rayweld {

/// Observations are numbered by rising point.
struct VisibilityView {
  Span<const int> view_of;
  Span<const int> point_of;
  Span<const int> point_offsets;
  Span<const std::uint64_t> by_view;  ///< Observations, sorted by view.
  Span<const int> view_offsets;       ///< Into by_view.

  constexpr int observations() const { return static_cast<int>(view_of.size()); }
  constexpr int points() const { return static_cast<int>(point_offsets.size()) - 1; }
  constexpr int views() const { return static_cast<int>(view_offsets.size()) - 1; }
};

class Visibility {
 public:
  /// `point_of` must not fall.
  Visibility(Context& context, int views, int points, std::span<const int> view_of,
             std::span<const int> point_of);

  VisibilityView view() const {
    return {.view_of = view_of_,
            .point_of = point_of_,
            .point_offsets = point_offsets_,
            .by_view = by_view_,
            .view_offsets = view_offsets_};
  }

 private:
  Buffer<int> view_of_;
  Buffer<int> point_of_;
  Buffer<int> point_offsets_;
  Buffer<std::uint64_t> by_view_;
  Buffer<int> view_offsets_;
};

struct KeyByView {
  Span<const int> view_of;
  Span<std::uint32_t> keys;
  Span<std::uint64_t> observations;

  int size() const { return static_cast<int>(keys.size()); }
  HOST_DEVICE void operator()(int i) const {
    keys[i] = view_of[i];
    observations[i] = i;
  }
};

/// offsets[k] becomes the place of the first key that is k or more.
template <class Key>
struct FindKeyOffsets {
  Span<const Key> sorted_keys;
  Span<int> offsets;

  int size() const { return static_cast<int>(sorted_keys.size()) + 1; }
  HOST_DEVICE void operator()(int i) const {
    const std::int64_t first = i == 0 ? 0 : std::int64_t{sorted_keys[i - 1]} + 1;
    const std::int64_t last = i == sorted_keys.size() ? offsets.size() - 1 : sorted_keys[i];
    for (std::int64_t key = first; key <= last; ++key) offsets[key] = i;
  }
};

}  // namespace rayweld
