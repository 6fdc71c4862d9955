// Bends a model that is on the map to fit camera positions and control points.
#pragma once

#include <span>
#include <vector>

#include "math/matrix.h"
#include "rayweld/alignment.h"
#include "rayweld/bundle.h"

namespace rayweld {

struct ViewMark {
  int view = 0;
  Vec2d pixel{};
};

struct ControlPrior {
  Vec3d mean{};
  Vec3d deviation{};
  Vec3d start{};  ///< Where the model has it.
  std::vector<ViewMark> marks;
};

/// The cameras' priors are made robust by reweighting. Beside control points, they may all be off
/// by one shift, as between two datums.
void AdjustToPriors(Context& context, Model& model, std::span<const PositionPrior> cameras,
                    std::span<const ControlPrior> control, const AlignOptions& options);

}  // namespace rayweld
