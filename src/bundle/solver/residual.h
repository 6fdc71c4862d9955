// The solver fits any kind of residual that ties one view to one point. A kind offers:
//
//   Real                              The precision of Jacobians. States and costs are double.
//   kSize, kViewSize                  The lengths of a residual and of a view's step.
//   kIsProjective                     Whether a view is a camera: RoughView has a centre, which
//                                     entries 3 to 5 of a step shift. It then also has
//                                     Shortened(view, step), Bent(view, step) and Ray(view,
//                                     measured).
//   View, Measurement                 Plain data.
//   Evaluate(view, point, measured)   The residual.
//   RoughView, Round(view, origin)    A view in Real, with `origin` moved to zero.
//   Differentiate(rough_view, rough_point, measured)
//   Moved(view, step)                 The view after a step.
#pragma once

#include "math/matrix.h"

namespace rayweld {

/// The block of a wide view would not fit into registers, and most of its slots are fixed. So it is
/// summed in bands of slots, and only in those that have an unknown.
inline constexpr int kBandOfWideView = 8;
constexpr int BandSize(int view_size) {
  return view_size > 2 * kBandOfWideView ? kBandOfWideView : view_size;
}

template <class T, int kSize, int kViewSize>
struct Jacobians {
  Mat<T, kSize, kViewSize> by_view;
  Mat<T, kSize, 3> by_point;
};

}  // namespace rayweld
