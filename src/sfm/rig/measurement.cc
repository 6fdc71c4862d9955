#include "sfm/rig/measurement.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "math/rank.h"
#include "sfm/rig/frames.h"
#include "sfm/rig/thresholds.h"

namespace rayweld {
namespace {

Vec3d MedianAlongAxes(std::span<const Vec3d> vectors) {
  Vec3d median{};
  std::vector<double> values(vectors.size());
  for (int axis = 0; axis < 3; ++axis) {
    std::ranges::transform(vectors, values.begin(), [&](const Vec3d& v) { return v[axis]; });
    median[axis] = Median(values);
  }
  return median;
}

/// The second camera from the first, from that motion in each frame.
MeasuredMount TypicalMount(std::span<const Rigid3d> motions) {
  std::vector<Mat3d> rotations;
  std::vector<Vec3d> levers;
  for (const Rigid3d& motion : motions) {
    rotations.push_back(motion.rotation);
    levers.push_back(Centre(motion));
  }
  const Mat3d rotation = TypicalRotation(rotations);
  const Vec3d lever = MedianAlongAxes(levers);
  std::vector<double> distances(levers.size());
  std::ranges::transform(levers, distances.begin(),
                         [&](const Vec3d& v) { return Norm(v - lever); });
  const auto independent = std::min<double>(std::ssize(motions), kIndependentFrames);
  return {{rotation, -(rotation * lever)}, Median(distances) / std::sqrt(independent)};
}

}  // namespace

Mat3d TypicalRotation(std::span<const Mat3d> rotations) {
  const auto stride = DivideUp<std::size_t>(rotations.size(), kMedoidSamples);
  Mat3d medoid = rotations.front();
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < rotations.size(); i += stride) {
    double sum = 0;
    for (std::size_t j = 0; j < rotations.size(); j += stride)
      sum += Norm(rotations[i] - rotations[j]);
    if (sum < least) medoid = rotations[i];
    least = std::min(least, sum);
  }
  std::vector<Vec3d> turns;
  for (const Mat3d& rotation : rotations)
    turns.push_back(VectorFromRotation(rotation * Transpose(medoid)));
  return RotationFromVector(MedianAlongAxes(turns)) * medoid;
}

// A spanning tree over each rig's cameras, along the pairs that share most frames.
MeasuredMounts MeasureMounts(const Scene& scene) {
  std::map<std::pair<int, int>, std::vector<Rigid3d>> motions;
  for (const std::vector<int>& images : ImagesOfFrames(scene.capture)) {
    for (const int a : images) {
      for (const int b : images) {
        const auto& from = scene.poses[a];
        const auto& to = scene.poses[b];
        if (from && to)
          motions[{scene.CameraOf(a), scene.CameraOf(b)}].push_back(*to * Inverse(*from));
      }
    }
  }
  MeasuredMounts measured;
  for (const CaptureRig& rig : scene.capture.rigs) {
    const auto anchor = std::ranges::find_if(rig.cameras, [&](const Mount& mount) {
      return motions.contains({mount.camera, mount.camera});
    });
    if (anchor != rig.cameras.end()) measured[anchor->camera] = {};
  }
  for (;;) {
    const auto frames_if_new = [&](const auto& entry) {
      const auto [from, to] = entry.first;
      return measured.contains(from) && !measured.contains(to) ? entry.second.size() : 0;
    };
    const auto best = std::ranges::max_element(motions, {}, frames_if_new);
    if (best == motions.end() || frames_if_new(*best) == 0) return measured;
    const MeasuredMount step = TypicalMount(best->second);
    const MeasuredMount from = measured.at(best->first.first);
    measured[best->first.second] = {step.camera_from_anchor * from.camera_from_anchor,
                                    std::hypot(step.lever_deviation, from.lever_deviation)};
  }
}

std::map<int, Pose> GivenMounts(const Capture& capture) {
  std::map<int, Pose> given;
  for (const CaptureRig& rig : capture.rigs) {
    given[rig.cameras.front().camera] = {};
    for (const Mount& mount : rig.cameras) {
      if (mount.camera_from_rig) given[mount.camera] = *mount.camera_from_rig;
    }
  }
  return given;
}

std::optional<RigScale> MeasureScale(const Capture& capture, const MeasuredMounts& measured) {
  const std::map<int, Pose> given = GivenMounts(capture);
  double products = 0;
  double squares = 0;
  double variance = 0;
  for (const CaptureRig& rig : capture.rigs) {
    const auto base = std::ranges::find_if(rig.cameras, [&](const Mount& mount) {
      return given.contains(mount.camera) && measured.contains(mount.camera);
    });
    if (base == rig.cameras.end()) continue;
    const MeasuredMount& from = measured.at(base->camera);
    for (const Mount& mount : rig.cameras) {
      if (!measured.contains(mount.camera)) continue;
      double metres = base == rig.cameras.begin() ? mount.baseline_m.value_or(0) : 0;
      if (given.contains(mount.camera)) {
        metres =
            Norm(Centre(ToRigid(given.at(mount.camera))) - Centre(ToRigid(given.at(base->camera))));
      }
      const MeasuredMount& to = measured.at(mount.camera);
      products += metres * Norm(Centre(to.camera_from_anchor) - Centre(from.camera_from_anchor));
      squares += Square(metres);
      variance += Square(metres) * (Square(to.lever_deviation) + Square(from.lever_deviation));
    }
  }
  if (!(products > 0)) return std::nullopt;
  return RigScale{products / squares, std::sqrt(variance) / products};
}

}  // namespace rayweld
