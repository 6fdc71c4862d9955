#pragma once

#include <vector>

#include "rayweld/model.h"

namespace rayweld {

struct PoseError {
  int true_views = 0;
  int compared_views = 0;  ///< Those that are in both models.
  /// For each pair of compared views, the larger of the errors in their relative rotation and in
  /// the direction from one to the other, unless both truly stand on one spot. In rising order.
  std::vector<double> pair_errors_deg;

  /// The area under the curve of the share of pairs within an error, up to `limit_deg`, in percent.
  /// A pair with a view that the model lacks counts as wrong.
  double Auc(double limit_deg) const;
};

/// Pairs views by name. The result does not depend on either model's origin, axes or scale.
PoseError ComparePoses(const Model& model, const Model& truth);

}  // namespace rayweld
