#include "sfm/tracks.h"

#include <algorithm>
#include <utility>

#include "math/random.h"
#include "sfm/disjoint_sets.h"

namespace rayweld {
namespace {

constexpr int kEnd = -1;

/// Sets of nodes, each a linked list in rising order, and so by image, that starts at its root.
class TrackLists {
 public:
  TrackLists(int nodes, int capacity) : sets_(nodes), next_(nodes, kEnd), capacity_(capacity) {}

  void JoinUnlessInConflict(int a, int b) {
    a = sets_.Find(a);
    b = sets_.Find(b);
    if (a == b || ShareAnImage(a, b)) return;
    sets_.Join(a, b);
    int head = kEnd;
    int* tail = &head;
    while (a != kEnd && b != kEnd) {
      int& lower = a < b ? a : b;
      *tail = lower;
      tail = &next_[lower];
      lower = next_[lower];
    }
    *tail = std::max(a, b);
  }

  Tracks List() {
    Tracks tracks;
    for (int root = 0; root < std::ssize(next_); ++root) {
      if (next_[root] == kEnd || sets_.Find(root) != root) continue;
      for (int node = root; node != kEnd; node = next_[node]) {
        tracks.observations.push_back({.view = node / capacity_, .feature = node % capacity_});
      }
      tracks.offsets.push_back(static_cast<int>(tracks.observations.size()));
    }
    return tracks;
  }

 private:
  bool ShareAnImage(int a, int b) const {
    while (a != kEnd && b != kEnd) {
      if (a / capacity_ == b / capacity_) return true;
      int& lower = a < b ? a : b;
      lower = next_[lower];
    }
    return false;
  }

  DisjointSets sets_;
  std::vector<int> next_;
  int capacity_;
};

}  // namespace

TracksByImage::TracksByImage(const Tracks& tracks, int images) : lists_(images) {
  for (int track = 0; track < tracks.size(); ++track) {
    for (const Observation& seen : tracks[track]) lists_[seen.view].push_back(track);
  }
}

std::vector<int> TracksByImage::SeenByAny(std::span<const int> images) const {
  std::vector<int> seen;
  for (const int image : images)
    seen.insert(seen.end(), lists_[image].begin(), lists_[image].end());
  std::ranges::sort(seen);
  seen.erase(std::unique(seen.begin(), seen.end()), seen.end());
  return seen;
}

Tracks BuildTracks(const Evidence& evidence, const PoseGraph& graph) {
  TrackLists lists(static_cast<int>(evidence.keypoints.size()), evidence.capacity);
  for (const Edge& edge : graph.edges) {
    for (int i = evidence.offsets[edge.pair]; i < evidence.offsets[edge.pair + 1]; ++i) {
      if (graph.is_inlier[i] == 0) continue;
      const Match match = evidence.matches[i];
      lists.JoinUnlessInConflict(evidence.Node({.view = edge.first, .feature = match.first}),
                                 evidence.Node({.view = edge.second, .feature = match.second}));
    }
  }
  return lists.List();
}

std::vector<int> ChooseTracks(const Tracks& tracks, int images, int quota) {
  // Among tracks of one length the order is scrambled, lest the first images take the whole quota.
  std::vector<std::pair<std::uint64_t, int>> order;
  order.reserve(tracks.size());
  for (int track = 0; track < tracks.size(); ++track) {
    order.emplace_back(~(tracks[track].size() << 32U | Scramble(track) >> 32U), track);
  }
  std::ranges::sort(order);
  std::vector<int> counts(images);
  std::vector<int> chosen;
  for (const auto& [rank, track] : order) {
    const auto is_needed = [&](const Observation& seen) { return counts[seen.view] < quota; };
    if (std::ranges::none_of(tracks[track], is_needed)) continue;
    for (const Observation& seen : tracks[track]) ++counts[seen.view];
    chosen.push_back(track);
  }
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace rayweld
