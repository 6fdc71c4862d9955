#pragma once

#include <vector>

#include "math/rigid.h"
#include "rayweld/model.h"

namespace rayweld {

/// In pixels, one for each of the model's observations.
std::vector<double> ReprojectionErrors(const Model& model);

}  // namespace rayweld
