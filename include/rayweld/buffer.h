#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include "rayweld/context.h"

namespace rayweld {

/// Borrows an array on a context's device. On CUDA, only kernels may read its elements.
template <class T>
class Span {
 public:
  constexpr Span() = default;
  constexpr Span(T* data, std::int64_t size) : data_(data), size_(size) {}
  template <class U>
    requires std::is_same_v<const U, T>
  constexpr Span(Span<U> other) : data_(other.data()), size_(other.size()) {}

  constexpr T* data() const { return data_; }
  constexpr std::int64_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr T& operator[](std::int64_t index) const {
    assert(index >= 0 && index < size_);
    return data_[index];
  }
  constexpr Span subspan(std::int64_t first, std::int64_t count) const {
    assert(first >= 0 && count >= 0 && first + count <= size_);
    return {data_ + first, count};
  }

 private:
  T* data_ = nullptr;
  std::int64_t size_ = 0;
};

/// Not part of the stable API.
namespace detail {
/// Stream-ordered, aligned to 256 bytes, and valid even after the context is gone.
std::shared_ptr<void> Allocate(Context& context, std::int64_t count, std::size_t element_bytes);
/// Queues a copy between any two of host and device memory.
void CopyBytes(Context& context, const void* from, void* to, std::size_t bytes);
}  // namespace detail

/// Owns an uninitialised array on a context's device.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  Buffer(Context& context, std::int64_t size)
      : memory_(detail::Allocate(context, size, sizeof(T))), size_(size) {}
  Buffer(Buffer&& other) noexcept
      : memory_(std::move(other.memory_)), size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer&& other) noexcept {
    memory_ = std::move(other.memory_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() = default;

  T* data() { return static_cast<T*>(memory_.get()); }
  const T* data() const { return static_cast<const T*>(memory_.get()); }
  std::int64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  Span<T> span() { return {data(), size_}; }
  Span<const T> span() const { return {data(), size_}; }
  operator Span<T>() { return span(); }
  operator Span<const T>() const { return span(); }

 private:
  std::shared_ptr<void> memory_;
  std::int64_t size_ = 0;
};

/// Copies host values to the device. Pageable memory may be reused as soon as this returns.
template <std::ranges::contiguous_range Range>
auto ToDevice(Context& context, const Range& values) {
  using T = std::ranges::range_value_t<Range>;
  Buffer<T> buffer(context, std::ssize(values));
  detail::CopyBytes(context, std::data(values), buffer.data(), std::size(values) * sizeof(T));
  return buffer;
}

/// Waits for queued work and copies the values to the host.
template <class T>
std::vector<std::remove_const_t<T>> ToHost(Context& context, Span<T> values) {
  std::vector<std::remove_const_t<T>> host(static_cast<std::size_t>(values.size()));
  detail::CopyBytes(context, values.data(), host.data(), host.size() * sizeof(T));
  context.Synchronize();
  return host;
}

template <class T>
std::vector<T> ToHost(Context& context, const Buffer<T>& values) {
  return ToHost(context, values.span());
}

}  // namespace rayweld
