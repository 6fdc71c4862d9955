// A rolling shutter: each pixel has its own time, and the camera turns and moves steadily (Hedborg,
// Forssén, Felsberg and Ringaby, "Rolling shutter bundle adjustment", 2012).
#pragma once

#include <optional>

#include "math/rigid.h"

namespace rayweld {

template <class T>
struct Shutter {
  Vec2<T> seconds_per_px{};  ///< Zero for a global shutter.
  Vec2<T> centre_px{};
  Vec3<T> angular{};  ///< As in Velocity.
  Vec3<T> linear{};

  constexpr bool rolls() const { return seconds_per_px[0] != 0 || seconds_per_px[1] != 0; }
  /// Since the picture's centre was exposed.
  constexpr T TimeOf(const Vec2<T>& pixel) const { return Dot(seconds_per_px, pixel - centre_px); }

  /// The pose when a pixel was exposed.
  HOST_DEVICE Rigid<T> At(const Rigid<T>& camera_from_world, const Vec2<T>& pixel) const {
    if (!rolls()) return camera_from_world;
    const T time = TimeOf(pixel);
    const Mat3<T> rotation = camera_from_world.rotation * RotationFromVector(angular * -time);
    return {rotation, -(rotation * (Centre(camera_from_world) + linear * time))};
  }
};

template <class To, class From>
constexpr Shutter<To> Cast(const Shutter<From>& shutter) {
  return {Cast<To>(shutter.seconds_per_px), Cast<To>(shutter.centre_px), Cast<To>(shutter.angular),
          Cast<To>(shutter.linear)};
}

/// The index into Camera::readout_s. A sensor is read along its shorter side, so a picture that is
/// stored upright, as the frames of a phone's video are, was read across.
constexpr int ReadoutAxis(const Camera& camera) { return camera.height > camera.width ? 0 : 1; }

inline Shutter<double> ToShutter(const Camera& camera, const std::optional<Velocity>& velocity) {
  if (!velocity || camera.width <= 0 || camera.height <= 0) return {};
  return {
      .seconds_per_px = {camera.readout_s[0] / camera.width, camera.readout_s[1] / camera.height},
      .centre_px = {(camera.width - 1) / 2.0, (camera.height - 1) / 2.0},
      .angular = {velocity->angular_rad_s},
      .linear = {velocity->linear}};
}

}  // namespace rayweld
