// What an adjustment may do to a scene's lenses.
#pragma once

#include <vector>

#include "sfm/refine/refinement.h"

namespace rayweld {

/// Whether an adjustment refines such a parameter.
bool IsRefined(const MapperOptions& options, const Scene& scene, Calibrate calibrate,
               LensParameterKind kind);

/// Pulls towards the first guesses, with deviations times `stretch`.
std::vector<IntrinsicPrior> WeakPriors(const Scene& scene, double stretch);

/// The parameters that stay, although their kind is refined.
std::vector<FixedIntrinsic> HeldIntrinsics(const AdjustmentPlan& plan, const Scene& scene);

}  // namespace rayweld
