#include "export/report/plan.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "math/rigid.h"

namespace rayweld {

nlohmann::json DescribePlan(const Model& model, const Georeference& fit) {
  using nlohmann::json;
  // These come to under 1 MB.
  constexpr std::size_t kMostCameras = 4000;
  constexpr std::size_t kMostGround = 8000;
  constexpr std::size_t kMostRows = 1000;
  constexpr std::size_t kMostNameBytes = 100;
  const double unit_m = fit.crs ? fit.crs->unit_m : 1;
  const auto place = [&](const std::array<double, 3>& position) {
    return json{std::round(1e3 * unit_m * position[0]) / 1e3,
                std::round(1e3 * unit_m * position[1]) / 1e3};
  };
  json plan{{"crs", fit.crs ? fit.crs->name.substr(0, kMostNameBytes) : ""},
            {"residual", fit.residual_m},
            {"uncertainty", fit.uncertainty_deg},
            {"tilt", static_cast<int>(fit.tilt_source)},
            {"fixes", fit.fixes},
            {"outliers", fit.outliers.size()},
            {"flights", fit.flights.size()}};
  for (const char* list : {"cameras", "ground", "points", "rejected"}) plan[list] = json::array();

  const std::set<std::string_view> outliers(fit.outliers.begin(), fit.outliers.end());
  for (std::size_t i = 0; i < model.views.size(); i += model.views.size() / kMostCameras + 1) {
    const View& view = model.views[i];
    plan["cameras"].push_back(place(Centre(ToRigid(view.camera_from_world)).entries));
    plan["cameras"].back().push_back(outliers.contains(view.name));
  }
  for (std::size_t i = 0; i < model.points.size(); i += model.points.size() / kMostGround + 1) {
    plan["ground"].push_back(place(model.points[i].position));
    for (const int channel : model.points[i].colour) plan["ground"].back().push_back(channel);
  }
  for (const auto* points : {&fit.control, &fit.check}) {
    for (const ControlPointFit& point : *points | std::views::take(kMostRows)) {
      plan["points"].push_back({{"name", point.name.substr(0, kMostNameBytes)},
                                {"place", place(point.position)},
                                {"error", point.error_m},
                                {"marks", point.marks},
                                {"check", points == &fit.check}});
    }
  }
  for (const auto& [name, image, reason] : fit.rejected | std::views::take(kMostRows / 4)) {
    plan["rejected"].push_back(name.substr(0, kMostNameBytes) +
                               (image ? " in " + image->substr(0, kMostNameBytes) : "") + ": " +
                               reason);
  }
  return plan;
}

}  // namespace rayweld
