// Between a problem's cameras and the solver's unknowns.
#pragma once

#include <span>

#include "bundle/cameras/full_reprojection.h"
#include "bundle/cameras/problem_view.h"
#include "bundle/solver/unknowns.h"
#include "rayweld/bundle.h"

namespace rayweld {

/// How many slots a view needs to hold every camera, and every intrinsic that is refined.
int ViewSizeNeeded(const ProblemView& problem, const BundleOptions& options);

/// Views come in their order, each with the intrinsics that it alone has. Shared ones come last.
Unknowns NumberUnknowns(const ProblemView& problem, const BundleOptions& options, int view_size);

/// Writes back the intrinsics whose slots have an unknown, and leaves the rest untouched.
void StoreIntrinsics(const Intrinsics<double>& k, std::span<const int> unknown_of_slot,
                     Camera& camera);

}  // namespace rayweld
