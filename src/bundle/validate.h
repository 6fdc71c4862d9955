#pragma once

#include "rayweld/bundle.h"

namespace rayweld {

/// Throws unless every index is in range and every option has a usable value.
void Validate(const BundleProblem& problem, const BundleOptions& options);

}  // namespace rayweld
