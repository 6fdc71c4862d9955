#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rayweld/camera.h"

namespace rayweld {

/// A registered photo.
struct View {
  std::uint32_t id = 0;  ///< As in a COLMAP model: above 0 and unique.
  std::string name;      ///< The photo's path within its folder.
  int camera = 0;        ///< An index into Model::cameras.
  Pose camera_from_world;
  /// Every feature, with or without a point. The top-left pixel's centre is (0, 0).
  std::vector<std::array<double, 2>> pixels;
  std::optional<int> frame;  ///< An index into Model::frames, if a rig took it.
  /// With its camera's readout_s, a rolling shutter. The pose is that at the picture's centre.
  std::optional<Velocity> velocity;
};

struct RigCamera {
  int camera = 0;  ///< An index into Model::cameras.
  Pose camera_from_rig;
};

/// Cameras that are fixed to each other. The first is the reference, whose axes the rig has.
struct Rig {
  std::uint32_t id = 0;  ///< As in a COLMAP model: above 0 and unique.
  std::vector<RigCamera> cameras;
};

/// One moment of a rig. Its views, at most one for each camera, have one pose of the rig.
struct RigFrame {
  std::uint32_t id = 0;
  int rig = 0;  ///< An index into Model::rigs.
};

struct Point {
  std::uint64_t id = 0;
  std::array<double, 3> position{};
  std::array<std::uint8_t, 3> colour{};
  double error_px = 0;  ///< The mean reprojection error of its track.
};

struct Observation {
  int view = 0;     ///< An index into Model::views.
  int feature = 0;  ///< An index into that view's pixels.

  bool operator==(const Observation&) const = default;
};

/// Cameras and points, on the host.
struct Model {
  std::vector<Camera> cameras;
  std::vector<View> views;
  std::vector<Point> points;
  std::vector<int> track_offsets{0};  ///< One more than there are points.
  std::vector<Observation> observations;
  /// The views' poses are what counts. Where they contradict a rig, as after a change to some of
  /// them, the model is written and adjusted as if it had none.
  std::vector<Rig> rigs;
  std::vector<RigFrame> frames;
  // Files do not keep these two, nor the views' velocities and the cameras' readout times.
  bool is_in_metres = false;  ///< By a rig's known baseline.
  /// The readout times are only a usual value, so the velocities are known up to one factor.
  bool has_assumed_readout = false;

  std::span<const Observation> track(std::size_t point) const {
    return {observations.data() + track_offsets[point],
            observations.data() + track_offsets[point + 1]};
  }
};

}  // namespace rayweld
