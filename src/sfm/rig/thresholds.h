// The thresholds of rigs, as sfm/thresholds.h has the others.
#pragma once

#include "sfm/thresholds.h"

namespace rayweld {

/// Rotations among which the most central one is sought. It bounds the time.
inline constexpr int kMedoidSamples = 48;
/// Frames that count as independent. A reconstruction drifts, so more do not lessen its errors.
inline constexpr int kIndependentFrames = 25;

// Joining scenes that share frames and no points

/// Frames. Two give a scale, and a third checks it.
inline constexpr int kMinJoiningFrames = 3;
/// Radians, and a share of the path's RMS radius, by which the two scenes may have drifted apart.
inline constexpr double kMaxJoinTurn = Radians(3);
inline constexpr double kMaxJoinShift = 0.1;
/// Radians that a rig must turn about a second axis for its turns to show a camera's rotation.
inline constexpr double kMinSecondTurn = Radians(2);
/// Radians that the path's RMS step counts as, where the steps' directions have to show it.
inline constexpr double kStepAsTurn = 0.3;
/// Radians. Near a half turn, noise flips the sign of a rotation's axis.
inline constexpr double kMaxComparedTurn = Radians(150);
/// The pull on a lever that the motion leaves open: as if the noise were 1% of its likely length.
inline constexpr double kLeverRidge = 1e-4;
/// A share of the path's RMS radius: the baseline where the motion does not show its length, and
/// the deviation of a lever beyond which the two cameras' parts of the model may be out of place.
inline constexpr double kOpenLeverShare = 0.02;

// Fitting the rig

/// Radians, and a share of the distance to the scene, by which an image may stand apart from its
/// frame when it is placed by itself. Sound ones stay within a tenth of that.
inline constexpr double kMaxFrameTurn = Radians(2);
inline constexpr double kMaxFrameShift = 0.03;
/// A share of the frames. If more have such images, the cameras were not fixed or not in step.
inline constexpr double kMaxStrayFrameShare = 1.0 / 3;
/// Radians by which a given rotation, and the direction of a given baseline, may differ from the
/// photos'. A wrong principal point passes for a turn, and a wrong convention is far beyond.
inline constexpr double kMaxGivenTurn = Radians(5);
inline constexpr double kMaxGivenSwerve = Radians(30);
/// A share of the score without the rig. A rig that is right loses only what was fitted to noise.
inline constexpr double kRigScoreShare = 0.9;
/// The same before a rolling shutter is fitted, whose errors lone poses absorb and a rig cannot.
inline constexpr double kRollingRigScoreShare = 0.6;
/// Shares of the scale, as standard deviations: worth a warning, and too much to speak of metres.
inline constexpr double kMaxScaleDeviation = 0.02;
inline constexpr double kOpenScaleDeviation = 0.3;
/// Putting images into their frames moves them by the drift of the scale, so the loss is wide.
inline constexpr AdjustmentLimits kMountAdjustment{4, 400, 30, 1e-3};

}  // namespace rayweld
