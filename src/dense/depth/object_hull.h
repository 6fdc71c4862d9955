// The bounds of an object that the cameras go round. Behind a turntable lies a room that no pose
// explains, and its plainer parts match by chance, at the same depth in several views.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "dense/grid.h"
#include "dense/viewpoints.h"

namespace rayweld::dense {

/// The places whose dot product with `outward` is at most `limit`.
template <class T>
struct HalfSpace {
  Vec3<T> outward;
  T limit = 0;
};

template <class T>
using Hull = std::array<HalfSpace<T>, 64>;

/// A little larger than the convex hull of the model's points. Nothing unless there are many, most
/// views see nearly all of them, and the views go well round them.
std::optional<Hull<double>> FindObjectHull(const Model& model, std::span<const Viewpoint> views);

/// For places given as (x, y, 1) times the depth of a view's pixel.
Hull<float> HullInView(const Hull<double>& hull, const Viewpoint& view);

struct ClipToHull {
  Hull<float> hull;
  Grid<float> depths;
  Grid<Vec3f> normals;

  constexpr int size() const { return depths.size(); }
  HOST_DEVICE void operator()(int i) const {
    const int row = i / depths.width;
    const Vec3f place =
        Vec3f{static_cast<float>(i % depths.width), static_cast<float>(row), 1} * depths.data[i];
    bool is_inside = true;
    for (const HalfSpace<float>& side : hull) is_inside &= Dot(side.outward, place) <= side.limit;
    if (is_inside) return;
    depths.data[i] = 0;
    normals.data[i] = Vec3f{0, 0, 0};
  }
};

}  // namespace rayweld::dense
