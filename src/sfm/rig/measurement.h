// What a scene whose images were placed one by one shows of its rigs.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "sfm/scene.h"

namespace rayweld {

/// A robust mean: the median along each axis, around the most central one.
Mat3d TypicalRotation(std::span<const Mat3d> rotations);

struct MeasuredMount {
  /// In the scene's units. The anchor is a camera of the rig, its reference if that is placed.
  Rigid3d camera_from_anchor;
  double lever_deviation = 0;  ///< Of the camera's centre, from its scatter over the frames.
};

/// By camera, for those that placed frames tie to their anchor.
using MeasuredMounts = std::map<int, MeasuredMount>;
MeasuredMounts MeasureMounts(const Scene& scene);

/// camera_from_rig by camera, in metres, where that is given. So it is for each reference camera.
std::map<int, Pose> GivenMounts(const Capture& capture);

struct RigScale {
  double units_per_metre;
  double deviation;  ///< A share of it.
};

/// Nothing unless two measured cameras are a known distance apart.
std::optional<RigScale> MeasureScale(const Capture& capture, const MeasuredMounts& measured);

}  // namespace rayweld
