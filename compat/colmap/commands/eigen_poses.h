// The library's places and poses as Eigen's.
#pragma once

#include <Eigen/Geometry>
#include <array>

#include "rayweld/camera.h"

namespace rayweld::stand_in {

using Place = std::array<double, 3>;

inline Eigen::Vector3d ToVector(const Place& place) { return {place[0], place[1], place[2]}; }
inline Place ToPlace(const Eigen::Vector3d& vector) { return {vector.x(), vector.y(), vector.z()}; }

inline Eigen::Quaterniond TurnOf(const Pose& pose) {
  const auto [w, x, y, z] = pose.rotation;
  return Eigen::Quaterniond(w, x, y, z).normalized();
}

inline Pose PoseOf(const Eigen::Quaterniond& turn, const Eigen::Vector3d& shift) {
  return {{turn.w(), turn.x(), turn.y(), turn.z()}, ToPlace(shift)};
}

}  // namespace rayweld::stand_in
