#pragma once

#include <nlohmann/json_fwd.hpp>

#include "rayweld/georeference.h"

namespace rayweld {

/// What plan.js draws of a georeferenced model, in metres.
nlohmann::json DescribePlan(const Model& model, const Georeference& fit);

}  // namespace rayweld
