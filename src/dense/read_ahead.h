#pragma once

#include <functional>
#include <future>
#include <map>
#include <utility>

namespace rayweld::dense {

/// Views by which reading runs ahead of the device. Each brings about one new neighbour.
inline constexpr int kViewsAhead = 6;

/// Reads on other threads what the device's caches will soon be asked for.
template <class Value>
class ReadAhead {
 public:
  explicit ReadAhead(std::function<Value(int)> read) : read_(std::move(read)) {}

  void Start(int key) {
    if (!started_.contains(key))
      started_.emplace(key, std::async(std::launch::async | std::launch::deferred, read_, key));
  }

  Value Take(int key) {
    const auto started = started_.extract(key);
    return started ? started.mapped().get() : read_(key);
  }

 private:
  std::function<Value(int)> read_;
  std::map<int, std::future<Value>> started_;
};

}  // namespace rayweld::dense
