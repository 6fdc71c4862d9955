#pragma once

#include <array>
#include <optional>
#include <span>

#include "bundle/solver/loss.h"
#include "bundle/solver/solver_request.h"
#include "math/rigs.h"
#include "rayweld/bundle.h"

namespace rayweld {

/// Borrows the parts of a problem, so that a caller can swap the cameras without copying the rest.
struct ProblemView {
  std::span<Camera> cameras;
  std::span<BundleView> views;
  std::span<std::array<double, 3>> points;
  std::span<const BundleObservation> observations;
  /// Empty, or for each camera the one whose principal point and distortion it shares, as the
  /// settings of a zoom lens do. They must start equal, and the owner's options hold for them.
  std::span<const int> lens_owners;
  /// Empty, or one for each observation. Those must then be sorted by point.
  std::span<const ObservationWeight> weights;
  double cholesky_bytes = SolverRequest().cholesky_bytes;
  std::span<Rig> rigs;
  std::span<const RigFrame> frames;
  /// Empty, or for each view the camera that the rigs know it by, if that is not its own.
  std::span<const int> rig_cameras;

  int RigCameraOf(std::size_t view) const {
    return rig_cameras.empty() ? views[view].camera : rig_cameras[view];
  }
  /// Null for a view without a frame.
  RigCamera* MountOf(std::size_t view) const {
    const std::optional<int>& frame = views[view].frame;
    return frame ? FindInRig(rigs[frames[*frame].rig], RigCameraOf(view)) : nullptr;
  }
};

BundleSummary AdjustProblem(Context& context, const ProblemView& problem,
                            const BundleOptions& options);

}  // namespace rayweld
