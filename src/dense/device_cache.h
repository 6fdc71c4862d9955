#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>

#include "runtime/memory.h"

namespace rayweld::dense {

/// What a cache may hold. The rest is for the maps in use, and for a card of 8 GB.
inline std::size_t CacheBudget(Context& context) {
  return std::min<std::size_t>(AvailableBytes(context) / 2, 4'400'000'000);
}

/// Keeps the values that were used last. One that is dropped lives while anyone holds it.
template <class Value>
class DeviceCache {
 public:
  using Held = std::shared_ptr<const Value>;

  explicit DeviceCache(std::size_t budget_bytes) : budget_(budget_bytes) {}

  std::size_t budget() const { return budget_; }

  Held Find(std::int64_t key) {
    const auto found = places_.find(key);
    if (found == places_.end()) return nullptr;
    entries_.splice(entries_.end(), entries_, found->second);
    return found->second->value;
  }

  Held Put(std::int64_t key, Value value, std::size_t bytes) {
    Drop(key);
    while (!entries_.empty() && bytes_ + bytes > budget_) Drop(entries_.front().key);
    bytes_ += bytes;
    entries_.push_back({key, bytes, std::make_shared<Value>(std::move(value))});
    places_[key] = std::prev(entries_.end());
    return entries_.back().value;
  }

  void Drop(std::int64_t key) {
    const auto place = places_.extract(key);
    if (!place) return;
    bytes_ -= place.mapped()->bytes;
    entries_.erase(place.mapped());
  }

 private:
  struct Entry {
    std::int64_t key;
    std::size_t bytes;
    Held value;
  };

  std::size_t budget_;
  std::size_t bytes_ = 0;
  std::list<Entry> entries_;
  std::map<std::int64_t, typename std::list<Entry>::iterator> places_;
};

}  // namespace rayweld::dense
