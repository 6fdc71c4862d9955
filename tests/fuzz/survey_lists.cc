// The input is tried as a list of control points and as one of positions.
#include "georeference/survey_lists.h"

#include <algorithm>
#include <cmath>

#include "fuzz/targets.h"
#include "platform/plain_text.h"
#include "rayweld/error.h"

namespace rayweld::fuzz {

void SurveyLists(std::string_view bytes) {
  const std::vector<std::string> names{"a.jpg", "day 1/b c.jpg", "x/d.jpg", "y/d.jpg"};
  const std::string text = PlainText(std::string(bytes));
  try {
    for (const ControlPoint& point : ParseControlList(text, names).entries) {
      Check(!point.name.empty() && std::isfinite(Norm(point.position)));
      Check(!point.marks.empty() && point.marks.size() <= names.size());
      for (const auto& [image, pixel] : point.marks)
        Check(std::ranges::count(names, image) == 1 && std::isfinite(Norm(pixel)));
    }
  } catch (const Error&) {
    for (const ListedPosition& entry : ParsePositionList(text, names).entries) {
      Check(std::ranges::count(names, entry.image) == 1 && std::isfinite(Norm(entry.position)));
      Check(entry.horizontal_accuracy_m.value_or(1) > 0 &&
            entry.vertical_accuracy_m.value_or(1) > 0);
    }
  }
}

}  // namespace rayweld::fuzz
