#include "rayweld/alignment.h"

#include <algorithm>

#include "georeference/gps/position_fit.h"
#include "georeference/maps/geodesy.h"
#include "georeference/prior_adjustment.h"

namespace rayweld {

Georeference GeoreferenceModel(Model& model, std::span<const std::optional<GpsFix>> fixes,
                               const std::optional<GpsFix>& origin) {
  const std::optional<GpsFix> centre = origin ? origin : MostCentral(fixes);
  const bool has_heights = HaveHeights(fixes);
  std::vector<std::optional<CameraPosition>> positions(fixes.size());
  for (std::size_t i = 0; i < fixes.size(); ++i) {
    if (!fixes[i]) continue;
    GpsFix fix = *fixes[i];
    if (!has_heights) fix.altitude_m.reset();
    positions[i] = PositionOf(fix, *centre);
  }
  PositionFit fit = FitToPositions(model, positions, {}, std::nullopt, false);
  fit.report.origin = centre.value_or(GpsFix());
  if (!fit.report.failure) TransformModel(model, fit.map_from_model.ToPublic());
  return std::move(fit.report);
}

Georeference AlignToPositions(Context& context, Model& model,
                              std::span<const std::optional<CameraPosition>> positions,
                              std::span<const PhotoMetadata> photos, const AlignOptions& options) {
  const auto fit_model = [&](bool is_metric) {
    const Gravity gravity = FindGravity(context, model, photos);
    return FitToPositions(model, positions, photos,
                          options.is_z_up ? std::optional(gravity) : std::nullopt, is_metric);
  };
  PositionFit fit = fit_model(options.is_metric);
  if (fit.report.failure) return std::move(fit.report);
  TransformModel(model, fit.map_from_model.ToPublic());
  if (!options.adjust || !fit.shows_bends || model.observations.empty())
    return std::move(fit.report);

  // A bend looks like a drift and may hide a jump, so all is judged again without it. That also
  // gives back to gravity a roll that the priors leave open.
  AdjustToPriors(context, model, fit.priors, {}, options);
  PositionFit again = fit_model(false);
  if (!again.report.failure) {
    TransformModel(model, again.map_from_model.ToPublic());
    fit.report = std::move(again.report);
  }
  fit.report.is_adjusted = true;
  return std::move(fit.report);
}

}  // namespace rayweld
