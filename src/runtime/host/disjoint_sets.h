#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace rayweld {

class DisjointSets {
 public:
  explicit DisjointSets(int size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  int Find(int item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }

  /// The lower root stays a root. False if the items were already in one set.
  bool Join(int a, int b) {
    a = Find(a);
    b = Find(b);
    parents_[std::max(a, b)] = std::min(a, b);
    return a != b;
  }

 private:
  std::vector<int> parents_;
};

}  // namespace rayweld
