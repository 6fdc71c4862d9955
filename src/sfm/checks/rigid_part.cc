#include "sfm/checks/rigid_part.h"

#include <algorithm>
#include <optional>
#include <queue>
#include <utility>

#include "sfm/rig/frames.h"
#include "sfm/thresholds.h"

namespace rayweld {
namespace {

/// Replays how an incremental mapper could have placed the images, from every `stride`th point.
class RigidParts {
 public:
  RigidParts(Cpu& cpu, const Scene& scene, std::span<const Edge> forbidden, int stride)
      : scene_(scene),
        points_of_(cpu, scene.tracks, scene.images(), stride),
        frames_(MountedImages(scene)),
        centres_(scene.images()),
        rivals_(scene.images()),
        first_member_(Repeated(cpu, scene.tracks.size(), kUnseen)),
        states_(scene.images()) {
    for (int image = 0; image < scene.images(); ++image) {
      if (const auto& pose = scene.poses[image]) centres_[image] = Centre(*pose);
    }
    for (const Edge& edge : forbidden) {
      rivals_[edge.first].push_back(edge.second);
      rivals_[edge.second].push_back(edge.first);
    }
  }

  /// It takes time in proportion to the part.
  std::vector<int> GrowFrom(int seed) {
    Forget();
    for (const int point : points_of_[seed]) {
      for (const Observation& seen : scene_.tracks[point]) {
        if (HasParallax(point, seed, seen.view)) Support(seen.view);
      }
    }
    Add(seed);
    std::optional<int> next = BestOpen();
    open_ = {};
    for (const int image : touched_) states_[image].support = 0;
    for (; next; next = BestOpen()) Add(*next);
    return members_;
  }

 private:
  static constexpr int kUnseen = -1;
  static constexpr int kFixed = -2;

  struct State {
    int support = 0;  ///< The fixed points that the image sees.
    bool is_touched = false;
    bool is_closed = false;
    bool has_risen = false;  ///< Since the last call of BestOpen.
  };

  void Forget() {
    for (const int image : std::exchange(members_, {})) {
      for (const int point : points_of_[image]) first_member_[point] = kUnseen;
    }
    for (const int image : std::exchange(touched_, {})) states_[image] = {};
  }

  State& Touch(int image) {
    if (!std::exchange(states_[image].is_touched, true)) touched_.push_back(image);
    return states_[image];
  }

  void Support(int image) {
    State& state = Touch(image);
    ++state.support;
    if (!std::exchange(state.has_risen, true)) risen_.push_back(image);
  }

  bool HasParallax(int point, int first, int second) const {
    const Vec3d a = scene_.points[point] - centres_[first];
    const Vec3d b = scene_.points[point] - centres_[second];
    return SquaredNorm(Cross(a, b)) > Square(kMinRoughParallax) * SquaredNorm(a) * SquaredNorm(b);
  }

  /// The lowest of the images with most support, if that is enough.
  std::optional<int> BestOpen() {
    for (const int image : std::exchange(risen_, {})) {
      State& state = states_[image];
      state.has_risen = false;
      if (!state.is_closed && state.support >= kMinFixedPoints)
        open_.emplace(state.support, -image);
    }
    while (!open_.empty() && states_[-open_.top().second].is_closed) open_.pop();
    return open_.empty() ? std::nullopt : std::optional(-open_.top().second);
  }

  void Add(int image) {
    const std::optional<int> frame = scene_.FrameOf(image);
    for (const int each :
         frame ? std::span<const int>(frames_[*frame]) : std::span<const int>(&image, 1))
      AddAlone(each);
  }

  void AddAlone(int image) {
    members_.push_back(image);
    Touch(image).is_closed = true;
    for (const int rival : rivals_[image]) Touch(rival).is_closed = true;
    for (const int point : points_of_[image]) {
      int& first = first_member_[point];
      if (first == kUnseen) {
        first = image;
      } else if (first != kFixed && HasParallax(point, first, image)) {
        first = kFixed;
        for (const Observation& seen : scene_.tracks[point]) Support(seen.view);
      }
    }
  }

  const Scene& scene_;
  TracksByImage points_of_;
  std::vector<std::vector<int>> frames_;
  std::vector<Vec3d> centres_;
  std::vector<std::vector<int>> rivals_;

  std::vector<int> members_;
  HostArray<int> first_member_;  ///< For each point, or kFixed once a second one has fixed it.
  std::vector<State> states_;
  std::vector<int> touched_;
  std::vector<int> risen_;
  std::priority_queue<std::pair<int, int>> open_;  ///< Supports and negated images, stale ones too.
};

std::vector<int> LargestRigidPart(Cpu& cpu, const Scene& scene, std::span<const Edge> forbidden,
                                  int stride) {
  const int placed = scene.CountPlaced();
  RigidParts parts(cpu, scene, forbidden, stride);
  std::vector<bool> is_covered(scene.images());
  std::vector<int> largest;
  for (int seed = 0; seed < scene.images() && 2 * std::ssize(largest) <= placed; ++seed) {
    if (!scene.poses[seed] || is_covered[seed]) continue;
    std::vector<int> part = parts.GrowFrom(seed);
    for (const int image : part) is_covered[image] = true;
    if (part.size() > largest.size()) largest = std::move(part);
  }
  return largest;
}

}  // namespace

int KeepRigidPart(Cpu& cpu, Scene& scene, std::span<const Edge> forbidden) {
  const int placed = scene.CountPlaced();
  // What a sample of the points holds together, all of them do.
  const int stride = scene.tracks.offsets.back() / std::max(placed, 1) / kRigidSampleObservations;
  if (stride > 2 && forbidden.empty() &&
      std::ssize(LargestRigidPart(cpu, scene, {}, stride)) == placed) {
    return 0;
  }
  std::vector<std::optional<Rigid3d>> kept(scene.images());
  for (const int image : LargestRigidPart(cpu, scene, forbidden, 1))
    kept[image] = scene.poses[image];
  scene.poses = std::move(kept);
  return placed - scene.CountPlaced();
}

}  // namespace rayweld
