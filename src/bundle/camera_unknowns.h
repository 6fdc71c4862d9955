// Between a BundleProblem's cameras and the solver's states and unknowns.
#pragma once

#include <span>
#include <vector>

#include "bundle/reprojection.h"
#include "bundle/unknowns.h"
#include "rayweld/bundle.h"

namespace rayweld {

/// How many intrinsic slots a view needs to hold every intrinsic that is refined.
int SlotsNeeded(const BundleProblem& problem, const BundleOptions& options);

/// Views come in their order, each with the intrinsics that it alone has. Shared intrinsics come
/// last, so that they add a border to the Schur complement and no fill.
Unknowns NumberUnknowns(const BundleProblem& problem, const BundleOptions& options, int slots);

std::vector<CameraState> CameraStates(const BundleProblem& problem);

/// Writes back what has an unknown, and leaves the rest untouched.
void StoreCameraStates(std::span<const CameraState> states, const Unknowns& unknowns,
                       BundleProblem& problem);

}  // namespace rayweld
