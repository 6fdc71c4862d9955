// Between a problem's cameras and the solver's states.
#pragma once

#include <span>
#include <vector>

#include "bundle/cameras/full_reprojection.h"
#include "bundle/cameras/problem_view.h"
#include "bundle/solver/unknowns.h"

namespace rayweld {

std::vector<FullCameraState> CameraStates(const ProblemView& problem, const BundleOptions& options);

/// Writes back what has an unknown, and leaves the rest untouched.
void StoreCameraStates(std::span<const FullCameraState> states, const Unknowns& unknowns,
                       const ProblemView& problem);

}  // namespace rayweld
