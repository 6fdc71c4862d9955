// Where a model has a control point, by its marks in the photos.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "georeference/prior_adjustment.h"
#include "georeference/survey_lists.h"

namespace rayweld {

struct Sighting {
  Vec3d position{};
  std::vector<ViewMark> marks;  ///< Those that agree on it.
  double pixel_size = 0;        ///< What a pixel covers there, in the model's unit.
};

/// The model may change between calls, but must keep its views.
class MarkedViews {
 public:
  explicit MarkedViews(const Model& model);

  /// Those in photos that the model has.
  std::vector<ViewMark> MarksOf(const ControlPoint& point) const;

  /// From the most marks that agree, if two do.
  std::optional<Sighting> Triangulate(std::span<const ViewMark> marks) const;
  /// The nearest place to `point` on any one of the marks' rays, of which there must be one.
  Sighting NearestOnRay(std::span<const ViewMark> marks, const Vec3d& point) const;
  double MissPx(const ViewMark& mark, const Vec3d& point) const;

 private:
  const Model& model_;
  std::map<std::string_view, int> views_;
};

}  // namespace rayweld
