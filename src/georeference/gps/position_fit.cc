#include "georeference/gps/position_fit.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/require.h"
#include "georeference/gps/drift_fit.h"
#include "georeference/gps/flights.h"
#include "math/rank.h"

namespace rayweld {
namespace {

/// Of a receiver that states none.
constexpr double kUsualDeviationM = 5;
/// A turn that even independent errors would leave as uncertain as this is open.
constexpr double kOpenTurnDeg = 10;
/// An uncertainty, or a tilt against gravity, past this is a doubt.
constexpr double kDoubtfulTurnDeg = 5;

std::string_view FolderOf(std::string_view name) { return name.substr(0, name.rfind('/') + 1); }

/// A drone's altitude is that of its take-off plus its barometer's, so a new start shows there too.
bool IsPause(const PhotoMetadata& before, const PhotoMetadata& after) {
  constexpr double kLeastPauseS = 90;  // A change of battery takes longer, and a turn less.
  constexpr double kLeastChangeM = 1;
  const auto take_off = [](const PhotoMetadata& photo) {
    return photo.gps.value_or(GpsFix()).altitude_m.value_or(NAN) -
           photo.relative_altitude_m.value_or(NAN);
  };
  return after.taken_s.value_or(NAN) - before.taken_s.value_or(NAN) > kLeastPauseS ||
         std::abs(take_off(after) - take_off(before)) > kLeastChangeM;
}

/// The cameras of a rig share one receiver, so each frame counts once.
std::vector<Station> StationsOf(const Model& model,
                                std::span<const std::optional<CameraPosition>> positions,
                                std::span<const PhotoMetadata> photos) {
  constexpr double kLeastDeviationM = 1e-4;
  std::vector<Station> stations;
  std::set<int> frames;
  for (int i = 0; i < std::ssize(positions); ++i) {
    const View& view = model.views[i];
    if (!positions[i] || (view.frame && !frames.insert(*view.frame).second)) continue;
    Station& station = stations.emplace_back(
        Station{.view = i,
                .centre = Centre(ToRigid(view.camera_from_world)),
                .place = {positions[i]->position},
                .deviation = {positions[i]->deviation.value_or(std::array{1.0, 1.0, 1.0})},
                .is_deviation_stated = positions[i]->deviation.has_value(),
                .has_height = positions[i]->has_height});
    Require(std::isfinite(SquaredNorm(station.place) + SquaredNorm(station.deviation)),
            "the position of {} or its deviation is not finite; leave it out", view.name);
    for (double& deviation : station.deviation.entries)
      deviation = std::max(deviation, kLeastDeviationM);
  }
  if (std::ranges::any_of(stations, &Station::is_deviation_stated)) {
    for (Station& station : stations) {
      if (!station.is_deviation_stated) station.deviation *= kUsualDeviationM;
    }
  }
  const bool has_times = !photos.empty() && std::ranges::all_of(stations, [&](const Station& s) {
    return photos[s.view].taken_s.has_value();
  });
  const auto folder = [&](const Station& s) { return FolderOf(model.views[s.view].name); };
  std::ranges::stable_sort(stations, {}, [&](const Station& station) {
    return std::pair(folder(station), has_times ? *photos[station.view].taken_s : 0);
  });
  for (std::size_t i = 1; i < stations.size(); ++i) {
    stations[i].follows_pause =
        folder(stations[i]) != folder(stations[i - 1]) ||
        (!photos.empty() && IsPause(photos[stations[i - 1].view], photos[stations[i].view]));
  }
  return stations;
}

class PositionFitter {
 public:
  PositionFitter(const Model& model, std::vector<Station> stations, std::optional<Gravity> gravity,
                 bool is_metric)
      : model_(model), stations_(std::move(stations)), gravity_(gravity), is_metric_(is_metric) {}

  PositionFit Run() && {
    if (!gravity_) NeedHeights();
    report_.fixes = static_cast<int>(stations_.size());
    if (report_.fixes < 3) {
      GiveUp(GeoreferenceFailure::kTooFewFixes,
             "{} of the {} placed photos have a GPS position, and 3 are needed; use the originals, "
             "since many programs strip it, or add it with `exiftool -geotag`",
             report_.fixes, model_.views.size());
    } else if (const std::optional<Similarity3d> start = Start()) {
      Refine(*start);
    }
    result_.report = std::move(report_);
    return std::move(result_);
  }

 private:
  template <class... Arguments>
  void GiveUp(GeoreferenceFailure cause, fmt::format_string<Arguments...> message,
              Arguments&&... arguments) {
    report_.failure_cause = cause;
    report_.failure = fmt::format(message, std::forward<Arguments>(arguments)...);
  }

  void GiveUpOnNoise() {
    GiveUp(GeoreferenceFailure::kTooCloseTogether,
           "the GPS positions are too close together for their error of {:.1f} m; take photos over "
           "a larger area",
           report_.residual_m);
  }

  void Doubt(std::string message) {
    report_.warnings.push_back({WarningCode::kDoubtfulGeoreference, std::move(message)});
  }

  void NeedHeights() {
    if (std::ranges::count(stations_, true, &Station::has_height) >= 3) {
      std::erase_if(stations_, [](const Station& station) { return !station.has_height; });
    }
    for (Station& station : stations_) station.has_height = true;
  }

  /// Whether one fit is so much closer than another that chance cannot explain it.
  bool IsClearlyBetter(double error, double other) const {
    constexpr double kOdds = 1e4;
    constexpr double kLeastRatio = 2;  // Errors that drift are worth far fewer than their number.
    constexpr double kRoundingM = 0.01;
    const double freedom = 2 * static_cast<double>(stations_.size()) - 4;
    return other >
           std::max(error, kRoundingM) * std::max(kLeastRatio, std::pow(kOdds, 1 / freedom));
  }

  /// Cameras in a plane fit their mirror image as well as themselves, only upside down. So the fit
  /// starts from gravity, unless the positions clearly show it to be wrong.
  std::optional<Similarity3d> Start() {
    constexpr double kWrongGravityDeg = 30;
    std::vector<PointPair> pairs;
    std::vector<PointPair> with_heights;
    std::vector<Vec3d> centres;
    for (const Station& station : stations_) {
      pairs.push_back({station.centre, station.place});
      if (station.has_height) with_heights.push_back(pairs.back());
      centres.push_back(station.centre);
    }
    const std::optional<MedianFit> free =
        with_heights.size() < 3 ? std::nullopt : FitLeastMedian(with_heights);
    const std::optional<MedianFit> first = gravity_ ? FitLeastMedian(pairs, gravity_->down) : free;
    if (!first) {
      if (ExtentsOf(centres).length > 0) {
        GiveUpOnNoise();
      } else {
        GiveUp(GeoreferenceFailure::kOneSpot, "the cameras stand on one spot; move between photos");
      }
      return std::nullopt;
    }
    if (!gravity_) return first->similarity;

    const std::optional<MedianFit> mirrored = FitLeastMedian(Mirrored(pairs), gravity_->down);
    if (mirrored && IsClearlyBetter(mirrored->typical_error, first->typical_error)) {
      const auto free_mirrored = free ? FitLeastMedian(Mirrored(with_heights)) : std::nullopt;
      if (!free_mirrored || !IsClearlyBetter(free->typical_error, free_mirrored->typical_error)) {
        GiveUp(GeoreferenceFailure::kMirrored,
               "the positions are a mirror image of the cameras, so the model would be upside "
               "down; check that they have the right hemisphere, as by `exiftool "
               "-GPSLatitudeRef=S -GPSLongitudeRef=E`, and that a list has east before north");
        return std::nullopt;
      }
    }
    if (!free || !IsClearlyBetter(free->typical_error, first->typical_error) ||
        TiltDeg(*gravity_, free->similarity.motion.rotation) < kWrongGravityDeg) {
      return first->similarity;
    }
    Doubt(
        fmt::format("by GPS, up is {:.0f} degrees from where the photos suggest; check that the "
                    "model is upright",
                    TiltDeg(*gravity_, free->similarity.motion.rotation)));
    gravity_.reset();
    NeedHeights();
    return free->similarity;
  }

  /// The limit is wide, since GPS drifts. Cutting off the end of a drift would tilt the fit to the
  /// rest and hide the error: by 17 degrees on a drone's flight, at 3 times the typical error. With
  /// gravity, heights are left to FindJumps. Returns whether anything changed.
  bool MarkOutliers(const Similarity3d& fit) {
    constexpr double kTypicalErrors = 5;
    constexpr double kNeverWrongM = 0.1;
    std::vector<double> errors;
    for (const Station& station : stations_) {
      const Vec3d error = fit * station.centre - station.place;
      errors.push_back(gravity_ ? HorizontalNorm(error) : Norm(error));
    }
    const double limit = kTypicalErrors * Ranked(errors, errors.size() / 2 + 1);
    bool has_changed = false;
    for (int i = 0; Station& station : stations_) {
      const double stated = station.is_deviation_stated ? kTypicalErrors * station.deviation[0] : 0;
      const bool is_outlier = errors[i++] > std::max({limit, stated, kNeverWrongM});
      has_changed |= std::exchange(station.is_outlier, is_outlier) != is_outlier;
    }
    return has_changed;
  }

  /// So that the cameras are at the median height of their positions.
  void Raise(Similarity3d& fit) const {
    const bool has_heights = std::ranges::any_of(stations_, &Station::has_height);
    std::vector<double> rises;
    for (const Station& station : stations_) {
      if (station.has_height || !has_heights)
        rises.push_back((station.place - fit * station.centre)[2]);
    }
    fit.motion.translation[2] += Median(rises);
  }

  void Refine(Similarity3d start) {
    constexpr int kRounds = 3;
    if (gravity_) Raise(start);
    const std::vector<Station> given = stations_;
    DriftFit fit{.similarity = start};
    for (int round = 0; round < kRounds && (MarkOutliers(fit.similarity) || round == 0); ++round) {
      if (gravity_) {
        for (std::size_t i = 0; i < given.size(); ++i)
          stations_[i].has_height = given[i].has_height;
        FindJumps(start, stations_);
      }
      fit = FitWithDrift(stations_, fit.similarity, gravity_, is_metric_);
    }
    if (std::ranges::none_of(stations_, &Station::has_height)) Raise(fit.similarity);
    for (const auto& [view, count, offset_m] : LevelFlights(stations_, fit.similarity)) {
      report_.flights.push_back({model_.views[view].name, count, offset_m});
    }
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (stations_[i].is_outlier || stations_[i].has_height != given[i].has_height)
        report_.outliers.push_back(model_.views[given[i].view].name);
    }
    std::erase_if(stations_, [](const Station& station) { return station.is_outlier; });
    result_.map_from_model = fit.similarity;
    report_.uncertainty_deg = Degrees(std::sqrt(Trace(fit.turn_covariance)));
    report_.scale_uncertainty = fit.scale_deviation;
    if (gravity_ && fit.gravity_share > 0.5) report_.tilt_source = gravity_->source;
    JudgeSpread();
    if (!report_.failure) JudgeTurn();
  }

  /// Gives up if a turn is open, and chooses the priors.
  void JudgeSpread() {
    constexpr double kLeastNoiseM = 0.01;
    // Below this, the model's own drift would decide the roll.
    constexpr double kLeastWidthOverLength = 0.01;
    // A model seldom bends by more than this share of its cameras' RMS spread.
    constexpr double kMostBend = 0.03;
    std::vector<Vec3d> centres;
    Vec3d squares{};
    for (const Station& station : stations_) {
      Vec3d& centre = centres.emplace_back(result_.map_from_model * station.centre);
      for (int axis = 0; axis < (station.has_height ? 3 : 2); ++axis)
        squares[axis] += Square(centre[axis] - station.place[axis]);
      if (gravity_) centre[2] = 0;
    }
    const auto count = static_cast<double>(stations_.size());
    const double sum = squares[0] + squares[1] + squares[2];
    report_.residual_m = std::sqrt(sum / count);
    const double noise_m = std::max(
        kLeastNoiseM,
        std::sqrt(gravity_ ? (squares[0] + squares[1]) / (2 * count - 4) : sum / (3 * count - 7)));
    const auto is_open = [&](double lever_m) {
      return !(Degrees(std::atan2(noise_m, lever_m * std::sqrt(count))) <= kOpenTurnDeg);
    };
    const auto [length, width] = ExtentsOf(centres);
    const bool is_line = is_open(width) || width < kLeastWidthOverLength * length;
    if (is_line && is_open(length / 2)) {
      GiveUpOnNoise();
    } else if (is_line && !gravity_) {
      GiveUp(GeoreferenceFailure::kAlongOneLine,
             "the GPS positions lie along one line, which leaves the roll about it open (the "
             "cameras stray {:.1f} m from it, and the GPS error is {:.1f} m); add photos well to "
             "its side",
             width, report_.residual_m);
    }

    std::vector<double> deviations;
    for (const Station& station : stations_) {
      PositionPrior prior{station.view, station.place.entries, station.deviation.entries};
      for (int axis = 0; !station.is_deviation_stated && axis < 3; ++axis)
        prior.deviation[axis] = std::max(kUsualDeviationM, std::sqrt(squares[axis] / count));
      if (!station.has_height) prior.deviation[2] = INFINITY;
      deviations.push_back(prior.deviation[0]);
      result_.priors.push_back(prior);
    }
    result_.shows_bends = Median(deviations) < kMostBend * length;
  }

  /// Altitudes that drift evenly across a site look just like a tilt, so only surveyed ones may
  /// overrule gravity without a doubt.
  void JudgeTurn() {
    constexpr double kSurveyedM = 0.5;
    const auto is_surveyed = [](const Station& station) {
      return station.has_height && station.is_deviation_stated && station.deviation[2] < kSurveyedM;
    };
    const double tilt_deg =
        gravity_ ? TiltDeg(*gravity_, result_.map_from_model.motion.rotation) : 0;
    if (tilt_deg > kDoubtfulTurnDeg &&
        2 * std::ranges::count_if(stations_, is_surveyed) <= std::ssize(stations_)) {
      report_.uncertainty_deg = std::max(report_.uncertainty_deg, tilt_deg / 2);
      Doubt(fmt::format(
          "by GPS, up is {:.0f} degrees from where {}; unless the site is on a slope, "
          "the altitudes drift and the model is tilted, which control points would mend",
          tilt_deg,
          gravity_->source == TiltSource::kGimbal ? "the gimbal has it" : "the photos suggest"));
    } else if (report_.uncertainty_deg > kDoubtfulTurnDeg) {
      Doubt(fmt::format(
          "GPS errors of {:.1f} m leave the model's turn uncertain by {:.0f} degrees "
          "and its scale by {:.0f}%; cover a larger area, or add control points",
          report_.residual_m, report_.uncertainty_deg, 100 * report_.scale_uncertainty));
    }
  }

  const Model& model_;
  std::vector<Station> stations_;
  std::optional<Gravity> gravity_;
  bool is_metric_;
  Georeference report_;
  PositionFit result_;
};

}  // namespace

PositionFit FitToPositions(const Model& model,
                           std::span<const std::optional<CameraPosition>> positions,
                           std::span<const PhotoMetadata> photos, std::optional<Gravity> gravity,
                           bool is_metric) {
  Require(positions.size() == model.views.size(),
          "there are {} fixes for {} views; pass an entry for each, empty where there is no fix",
          positions.size(), model.views.size());
  return PositionFitter(model, StationsOf(model, positions, photos), gravity, is_metric).Run();
}

}  // namespace rayweld
