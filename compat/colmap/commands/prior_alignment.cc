#include "commands/prior_alignment.h"

#include <algorithm>
#include <cmath>

#include "database/pose_priors.h"

namespace rayweld::stand_in {

PriorAlignment::PriorAlignment(Flags& flags) {
  std::array<double, 3> deviation{};
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name = std::string("prior_position_std_") + "xyz"[axis];
    deviation[axis] = flags.Number(name).value_or(1);
    if (deviation[axis] <= 0) Refuse("--{} is {}; pass a positive distance", name, deviation[axis]);
  }
  if (flags.Switch("overwrite_priors_covariance") == true) deviation_ = deviation;
  // The priors are always robust here.
  flags.Switch("use_robust_loss_on_prior_position");
  flags.Number("prior_position_loss_scale");
}

// As in COLMAP, GPS becomes metres east, north and up from the first image's position.
void PriorAlignment::Load(const Database& database) {
  const std::map<ImageId, PosePrior> priors = ReadPosePriors(database.sqlite());
  if (priors.size() < 3) {
    Refuse(
        "{}: {} images have a position, and 3 are needed; extract the features of photos with "
        "GPS, fill the table pose_priors, or use `mapper`",
        database.sqlite().path().string(), priors.size());
  }
  const PosePrior& first = priors.begin()->second;
  is_gps_ = first.is_gps == true;
  for (const auto& [image, prior] : priors) {
    if ((prior.is_gps == true) != is_gps_) {
      Refuse("{}: some positions are GPS and others are not; give all in one system",
             database.sqlite().path().string());
    }
    const auto [x, y, z] = prior.position;
    CameraPosition& position = positions_[image];
    position = is_gps_ ? PositionOf(ToFix(prior.position), ToFix(first.position))
                       : CameraPosition{{x, y, std::isnan(z) ? 0 : z}, !std::isnan(z)};
    position.deviation = deviation_ ? deviation_ : prior.deviation;
  }
}

bool PriorAlignment::Apply(Call& call, Context& context, const MapperOptions& options,
                           Model& model) const {
  std::vector<std::optional<CameraPosition>> positions;
  for (const View& view : model.views) {
    const auto found = positions_.find(view.id);
    positions.push_back(found == positions_.end() ? std::nullopt : std::optional(found->second));
  }
  AlignOptions align{.is_z_up = is_gps_,
                     .refine_focal_length = options.refine_focal_length,
                     .refine_distortion = options.refine_distortion};
  Georeference fit = AlignToPositions(context, model, positions, {}, align);
  // Any axis of Cartesian positions may be up, so z is assumed only where they leave it open.
  if (fit.failure_cause == GeoreferenceFailure::kAlongOneLine) {
    align.is_z_up = true;
    fit = AlignToPositions(context, model, positions, {}, align);
  }
  if (fit.failure) {
    call.Warn(fmt::format("a model of {} images is not in the priors' frame: {}",
                          model.views.size(), *fit.failure));
    return false;
  }
  for (const Warning& warning : fit.warnings) call.Warn(warning.message);
  call.console.Say(fmt::format(
      "{} of {} positions fit within {:.3g} (RMS), and fix the turn to about {:.2g} degrees{}",
      fit.fixes - std::ssize(fit.outliers), fit.fixes, fit.residual_m, fit.uncertainty_deg,
      fit.tilt_source == TiltSource::kPositions ? "" : ", with the tilt from gravity and z up"));
  return true;
}

}  // namespace rayweld::stand_in
