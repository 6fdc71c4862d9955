#include "sfm/orientation.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "image/orientation.h"
#include "math/factor.h"
#include "math/lens_kinds.h"
#include "math/random.h"
#include "sfm/thresholds.h"

namespace rayweld {
namespace {

/// A photo's directions in the world, once it is turned as its tag says.
struct Axes {
  Vec3d right;
  Vec3d down;
  Vec3d forward;
  bool is_panorama;  ///< Then all directions across `down` are alike.
};

Axes AxesOf(const Rigid3d& camera_from_world, const Camera& camera, int orientation) {
  const Orientation turn{orientation, 1, 1};
  const auto [x, y] = turn.ToStored(0.0, 1.0);
  const Mat3d world_from_camera = Transpose(camera_from_world.rotation);
  const Vec3d down = world_from_camera * Vec3d{turn.mirrors() ? -x : x, y, 0};
  const Vec3d forward = Column(world_from_camera, 2);
  return {Cross(down, forward), down, forward, IsPanorama(camera)};
}

/// The normal of the plane through the points, if they lie in one and not along a line.
std::optional<Vec3d> FitNormal(std::span<const Vec3d> points) {
  Vec3d mean{};
  for (const Vec3d& point : points) mean += point / static_cast<double>(points.size());
  Mat3d scatter{};
  for (const Vec3d& point : points) scatter += (point - mean) * Transpose(point - mean);
  const Vec3d normal = NullVector(scatter);
  // The product of the two large eigenvalues over their sum is near the smaller of them.
  const double width = Trace(Adjugate(scatter)) / Trace(scatter);
  const bool is_flat = Dot(normal, scatter * normal) < Square(kMaxSurfaceRoughness) * width;
  return is_flat ? std::optional(normal) : std::nullopt;
}

/// Of patches whose points are neighbours in the image, so that their size follows the distance.
std::vector<Vec3d> SurfaceNormals(std::span<const std::pair<Vec2d, Vec3d>> seen, int patches) {
  std::vector<Vec3d> normals;
  if (std::ssize(seen) < kSurfacePoints) return normals;
  Random random(seen.size());
  std::vector<std::pair<double, int>> distances(seen.size());
  std::vector<Vec3d> patch(kSurfacePoints);
  for (int trial = 0; trial < patches; ++trial) {
    const Vec2d middle = seen[random.Below(static_cast<int>(seen.size()))].first;
    for (int i = 0; i < std::ssize(seen); ++i)
      distances[i] = {SquaredNorm(seen[i].first - middle), i};
    std::ranges::partial_sort(distances, distances.begin() + kSurfacePoints);
    for (int i = 0; i < kSurfacePoints; ++i) patch[i] = seen[distances[i].second].second;
    if (const auto normal = FitNormal(patch)) normals.push_back(*normal);
  }
  return normals;
}

/// One of the photos that are looked at.
struct SampledPhoto {
  Axes axes;
  Vec3d centre;
  std::vector<std::pair<Vec2d, Vec3d>> seen;  ///< Its pixels that have a point, with those.
};

/// Up to kGravityImages of `size` indices, evenly spread.
std::vector<int> SampleOf(std::size_t size) {
  const std::size_t count = std::min(size, kGravityImages);
  std::vector<int> indices(count);
  for (std::size_t i = 0; i < count; ++i) indices[i] = static_cast<int>(i * size / count);
  return indices;
}

/// Fills in what the photos see. `slot_of` takes a view to its place among them, or to -1.
void GatherPoints(Cpu& cpu, int points, const auto& track_of, const auto& sighting_of,
                  std::span<const int> slot_of, std::span<SampledPhoto> photos) {
  const auto is_seen = [&](int point) {
    const auto track = track_of(point);
    return track.size() >= std::min<std::size_t>(3, photos.size()) &&
           std::ranges::any_of(track, [&](const Observation& by) { return slot_of[by.view] >= 0; });
  };
  for (const int point : IndicesWhere(cpu, points, is_seen)) {
    for (const Observation& by : track_of(point)) {
      if (slot_of[by.view] >= 0) photos[slot_of[by.view]].seen.push_back(sighting_of(point, by));
    }
  }
}

class GravityCost {
 public:
  GravityCost(Cpu& cpu, std::span<const SampledPhoto> photos) {
    const std::size_t count = photos.size();
    for (std::size_t i = 0; i < count; ++i) {
      axes_.push_back(photos[i].axes);
      for (const std::size_t gap : {std::size_t{1}, count / 4 + 1, count / 2}) {
        const Vec3d step = photos[(i + gap) % count].centre - photos[i].centre;
        if (Norm(step) > 0) steps_.push_back(Normalized(step));
      }
    }
    std::vector<std::vector<Vec3d>> normals(count);
    const int patches = kSurfacePatches / static_cast<int>(count);
    cpu.ForEach(static_cast<int>(count),
                [&](int i) { normals[i] = SurfaceNormals(photos[i].seen, patches); });
    for (const auto& some : normals) normals_.insert(normals_.end(), some.begin(), some.end());
  }

  const std::vector<Vec3d>& normals() const { return normals_; }

  double operator()(const Vec3d& gravity) const {
    const auto loss = [](double squared_sine, double scale) {
      return squared_sine / (squared_sine + Square(scale));
    };
    double held = 0;
    for (const auto& [right, down, forward, is_panorama] : axes_) {
      const double uprightness = Dot(down, gravity);
      const double roll = is_panorama
                              ? loss(1 - Square(uprightness), kRollScale)
                              : std::min(loss(Square(Dot(right, gravity)), kRollScale),
                                         kSidewaysLoss + loss(Square(uprightness), kRollScale));
      held += roll + kUpsideDownWeight * std::max(0.0, -uprightness - kSteepSine) -
              kUprightWeight *
                  (uprightness + (is_panorama ? 0 : kDownwardLean * Dot(forward, gravity)));
    }
    double path = 0;
    for (const Vec3d& step : steps_) path += loss(Square(Dot(step, gravity)), kSlopeScale);
    double surfaces = 0;
    for (const Vec3d& normal : normals_) {
      const double squared = Square(Dot(normal, gravity));
      surfaces += loss(std::min(squared, 1 - squared), kSurfaceScale);
    }
    return held / static_cast<double>(axes_.size()) +
           kPathWeight * path / std::max<double>(static_cast<double>(steps_.size()), 1) +
           kSurfaceWeight * surfaces / kSurfacePatches;
  }

 private:
  std::vector<Axes> axes_;
  std::vector<Vec3d> steps_;  ///< Unit vectors between cameras.
  std::vector<Vec3d> normals_;
};

/// Point i of a Fibonacci lattice.
Vec3d OnSphere(int i) {
  const double z = 1 - (2 * i + 1.0) / kGravityDirections;
  const double angle = 2 * std::numbers::pi * i / std::numbers::phi;
  const double radius = std::sqrt(1 - z * z);
  return {radius * std::cos(angle), radius * std::sin(angle), z};
}

/// A compass search: it moves to the best of four neighbours, or else halves its step.
std::pair<double, Vec3d> Descend(const GravityCost& cost, Vec3d at) {
  double least = cost(at);
  for (double step = kFirstGravityStep; step > kLastGravityStep;) {
    const Vec3d from = at;
    const Vec3d across = AnyPerpendicular(from);
    const Vec3d along = Cross(from, across);
    const double before = least;
    for (const Vec3d& way : {across, -across, along, -along}) {
      const Vec3d next = Normalized(from + step * way);
      if (const double value = cost(next); value < least) {
        least = value;
        at = next;
      }
    }
    if (least == before) step /= 2;
  }
  return {least, at};
}

Vec3d SearchSphere(Cpu& cpu, const GravityCost& cost) {
  std::vector<std::pair<double, int>> starts(kGravityDirections);
  cpu.ForRanges(kGravityDirections, 32, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) starts[i] = {cost(OnSphere(i)), i};
  });
  std::ranges::sort(starts);
  std::vector<std::pair<double, Vec3d>> ends(kGravityStarts);
  cpu.ForEach(kGravityStarts, [&](int i) { ends[i] = Descend(cost, OnSphere(starts[i].second)); });
  return std::ranges::min(ends, {}, &std::pair<double, Vec3d>::first).second;
}

}  // namespace

SceneDirections FindDirections(Cpu& cpu, const Model& model,
                               std::span<const PhotoMetadata> photos) {
  std::vector<SampledPhoto> sample;
  std::vector<int> slot_of(model.views.size(), -1);
  Vec3d right{};
  for (const int view : SampleOf(model.views.size())) {
    const Rigid3d pose = ToRigid(model.views[view].camera_from_world);
    slot_of[view] = static_cast<int>(sample.size());
    const Camera& camera = model.cameras[model.views[view].camera];
    sample.push_back(
        {AxesOf(pose, camera, photos.empty() ? 1 : photos[view].orientation), Centre(pose)});
    right += sample.back().axes.right;
  }
  const auto sighting_of = [&](int point, const Observation& by) {
    return std::pair(Vec2d{model.views[by.view].pixels[by.feature]},
                     Vec3d{model.points[point].position});
  };
  GatherPoints(
      cpu, static_cast<int>(model.points.size()), [&](int point) { return model.track(point); },
      sighting_of, slot_of, sample);
  const GravityCost cost(cpu, sample);
  return {SearchSphere(cpu, cost), right / static_cast<double>(sample.size()), cost.normals()};
}

Mat3d UprightFromWorld(const MapperContext& mapper, const Scene& scene) {
  std::vector<int> placed;
  for (int image = 0; image < scene.images(); ++image) {
    if (scene.poses[image]) placed.push_back(image);
  }
  std::vector<SampledPhoto> sample;
  std::vector<int> slot_of(scene.images(), -1);
  for (const int index : SampleOf(placed.size())) {
    const int image = placed[index];
    const Rigid3d& pose = scene.poses[image].value();
    slot_of[image] = static_cast<int>(sample.size());
    const Camera& camera = scene.capture.cameras[scene.CameraOf(image)];
    sample.push_back(
        {AxesOf(pose, camera, scene.capture.images[image].metadata.orientation), Centre(pose)});
  }
  const auto sighting_of = [&](int point, const Observation& by) {
    return std::pair(mapper.matched.Pixel(by), scene.points[point]);
  };
  GatherPoints(
      mapper.cpu(), scene.tracks.size(), [&](int point) { return scene.tracks[point]; },
      sighting_of, slot_of, sample);
  const Vec3d gravity = SearchSphere(mapper.cpu(), GravityCost(mapper.cpu(), sample));

  // Of a photo's rows and columns, those that are nearer to level give its heading.
  const Axes& first = sample.front().axes;
  const Vec3d side =
      std::abs(Dot(first.right, gravity)) < std::numbers::sqrt2 / 2 ? first.right : first.down;
  const Vec3d z = Normalized(Cross(side, gravity));
  return Transpose(FromColumns(Cross(gravity, z), gravity, z));
}

}  // namespace rayweld
