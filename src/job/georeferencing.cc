#include "job/georeferencing.h"

#include <array>
#include <nlohmann/json.hpp>

#include "runtime/backend.h"
#include "runtime/stage_clock.h"

namespace rayweld {
namespace {

using Json = nlohmann::ordered_json;

Json ListErrors(std::span<const ControlPointFit> points) {
  Json list = Json::array();
  for (const ControlPointFit& point : points) {
    list.push_back({{"name", point.name}, {"error_m", point.error_m}, {"marks", point.marks}});
  }
  return list;
}

Json OriginOf(const Georeference& fit) {
  if (fit.crs && fit.crs->wkt.empty()) return {};
  const GpsFix& origin = fit.origin;
  return {{"latitude", origin.latitude_deg},
          {"longitude", origin.longitude_deg},
          {"altitude", origin.altitude_m ? Json(*origin.altitude_m) : Json()}};
}

}  // namespace

void GeoreferenceModels(Context& context, Survey& survey, const PhotoOptions& options,
                        PhotoReconstruction& result) {
  const ProgressScope progress(context.backend(), "georeference");
  StageClock clock;
  for (Model& model : result.models) {
    std::vector<PhotoMetadata> photos;
    photos.reserve(model.views.size());
    for (const View& view : model.views) photos.push_back(result.photos[view.id - 1].metadata);
    const Georeference& fit = result.georeferences.emplace_back(
        survey.Place(context, model, photos,
                     {.refine_focal_length = !options.fix_intrinsics,
                      .refine_distortion = !options.fix_intrinsics,
                      .is_metric = model.is_in_metres}));
    if (fit.failure) continue;
    result.warnings.insert(result.warnings.end(), fit.warnings.begin(), fit.warnings.end());
  }
  clock.Finish("georeference");
  result.seconds.push_back(clock.times().front());
}

nlohmann::ordered_json GeoreferenceJson(const Georeference& fit) {
  constexpr std::array kTiltSources{"positions", "scene", "gimbal"};
  if (fit.failure) return {{"error", *fit.failure}};
  Json json{{"origin", OriginOf(fit)},
            {"fixes", fit.fixes},
            {"outliers", fit.outliers},
            {"residual_m", fit.residual_m},
            {"uncertainty_deg", fit.uncertainty_deg},
            {"scale_uncertainty", fit.scale_uncertainty},
            {"tilt_from", kTiltSources.at(static_cast<std::size_t>(fit.tilt_source))},
            {"adjusted", fit.is_adjusted},
            {"flights", Json::array()}};
  for (const auto& [first, fixes, offset_m] : fit.flights) {
    json["flights"].push_back({{"first", first}, {"fixes", fixes}, {"height_offset_m", offset_m}});
  }
  if (fit.crs) {
    json.update({{"crs", fit.crs->name}, {"offset", fit.crs->offset}, {"unit_m", fit.crs->unit_m}});
  }
  json.update({{"control", ListErrors(fit.control)},
               {"check", ListErrors(fit.check)},
               {"rejected", Json::array()},
               {"notices", fit.notices}});
  for (const auto& [name, image, reason] : fit.rejected) {
    json["rejected"].push_back(
        {{"name", name}, {"image", image ? Json(*image) : Json()}, {"reason", reason}});
  }
  return json;
}

}  // namespace rayweld
