// Rotations as matrices, and rigid motions.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "math/matrix.h"
#include "rayweld/camera.h"

namespace rayweld {

constexpr double Radians(double degrees) { return degrees * (std::numbers::pi / 180); }
constexpr double Degrees(double radians) { return radians * (180 / std::numbers::pi); }

/// Rodrigues' formula: a turn by |w| radians about w.
template <class T>
HOST_DEVICE Mat3<T> RotationFromVector(const Vec3<T>& w) {
  const T half = Norm(w) / 2;
  const T sinc = half < T{1e-4F} ? 1 - half * half / 6 : std::sin(half) / half;
  const Mat3<T> skew = Skew(w);
  return Identity<T, 3>() + (sinc * std::cos(half)) * skew + (sinc * sinc / 2) * (skew * skew);
}

/// The quaternion (w, x, y, z) need not have unit length.
template <class T>
HOST_DEVICE Mat3<T> RotationFromQuaternion(const Vec<T, 4>& quaternion) {
  const Vec<T, 4> q = Normalized(quaternion);
  const Mat3<T> skew = Skew(Vec3<T>{q[1], q[2], q[3]});
  return Identity<T, 3>() + (2 * q[0]) * skew + T{2} * (skew * skew);
}

/// A unit quaternion with w >= 0. Each row below is the quaternion times four times one of its
/// entries; the one with the largest such entry is the best conditioned.
template <class T>
HOST_DEVICE Vec<T, 4> QuaternionFromRotation(const Mat3<T>& r) {
  const T trace = Trace(r);
  Vec<T, 4> q{1 + trace, r(2, 1) - r(1, 2), r(0, 2) - r(2, 0), r(1, 0) - r(0, 1)};
  if (trace < 0) {
    if (r(0, 0) >= r(1, 1) && r(0, 0) >= r(2, 2)) {
      q = {q[1], 1 + 2 * r(0, 0) - trace, r(0, 1) + r(1, 0), r(0, 2) + r(2, 0)};
    } else if (r(1, 1) >= r(2, 2)) {
      q = {q[2], r(0, 1) + r(1, 0), 1 + 2 * r(1, 1) - trace, r(1, 2) + r(2, 1)};
    } else {
      q = {q[3], r(0, 2) + r(2, 0), r(1, 2) + r(2, 1), 1 + 2 * r(2, 2) - trace};
    }
  }
  return Normalized(q[0] < 0 ? -q : q);
}

/// The inverse of RotationFromVector.
template <class T>
HOST_DEVICE Vec3<T> VectorFromRotation(const Mat3<T>& rotation) {
  const Vec<T, 4> q = QuaternionFromRotation(rotation);
  const Vec3<T> axis{q[1], q[2], q[3]};
  const T sine = Norm(axis);
  return axis * (sine > T{1e-12F} ? 2 * std::atan2(sine, q[0]) / sine : T{2});
}

template <class T>
HOST_DEVICE T RotationAngle(const Mat3<T>& rotation) {
  return Norm(VectorFromRotation(rotation));
}

/// x' = rotation x + translation. Name one for its frames, as in `camera_from_world`.
template <class T>
struct Rigid {
  Mat3<T> rotation = Identity<T, 3>();
  Vec3<T> translation{};

  constexpr Vec3<T> operator*(const Vec3<T>& x) const { return rotation * x + translation; }
  constexpr Rigid operator*(const Rigid& other) const {
    return {rotation * other.rotation, *this * other.translation};
  }
};
using Rigid3d = Rigid<double>;

template <class T>
constexpr Rigid<T> Inverse(const Rigid<T>& motion) {
  const Mat3<T> back = Transpose(motion.rotation);
  return {back, -(back * motion.translation)};
}

/// Where a camera stands in the world.
template <class T>
constexpr Vec3<T> Centre(const Rigid<T>& camera_from_world) {
  return Inverse(camera_from_world).translation;
}

inline Rigid3d ToRigid(const Pose& pose) {
  return {.rotation = RotationFromQuaternion(Vec<double, 4>{pose.rotation}),
          .translation = {pose.translation}};
}

inline Pose ToPose(const Rigid3d& motion) {
  return {.rotation = QuaternionFromRotation(motion.rotation).entries,
          .translation = motion.translation.entries};
}

}  // namespace rayweld
