#include "georeference/control/control_fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "georeference/control/blunders.h"
#include "georeference/control/marks.h"
#include "georeference/gps/position_fit.h"
#include "math/rank.h"

namespace rayweld {
namespace {

/// Points whose RMS distance from a line is under this share of that along it leave the roll open.
constexpr double kLeastWidthShare = 0.02;
/// An error is worth a warning past both of these.
constexpr double kNotablePx = 10;
constexpr double kNotableM = 0.1;

bool IsFinite(const Vec3d& point) { return std::isfinite(SquaredNorm(point)); }

bool IsLine(std::span<const Vec3d> points) {
  const auto [length, width] = ExtentsOf(points);
  return width <= kLeastWidthShare * length;
}

/// A control point, and what the model makes of it.
struct Target {
  const ControlPoint* point;
  std::vector<ViewMark> marks;
  Sighting seen;
  bool is_triangulated = false;
  bool is_wrong = false;

  /// Without a height, the model's own stands in.
  Vec3d place() const {
    const Vec3d& given = point->position;
    return {given[0], given[1], point->has_height ? given[2] : seen.position[2]};
  }
  Vec3d error() const { return seen.position - place(); }
  bool is_firm() const { return is_triangulated && point->has_height; }

  /// A single ray serves only once the model is on the map.
  void Look(const MarkedViews& views) {
    const std::optional<Sighting> crossing = views.Triangulate(marks);
    is_triangulated = crossing.has_value();
    seen = crossing ? *crossing : views.NearestOnRay(marks, point->position);
  }

  ControlPointFit ToFit() const {
    return {point->name, place().entries, error().entries, static_cast<int>(seen.marks.size())};
  }
};

void Reject(Georeference& report, const ControlPoint& point, std::optional<std::string> image,
            std::string reason) {
  Warning warning{WarningCode::kWrongControlPoint};
  if (image) {
    warning.message =
        fmt::format("the mark of {} in {} is left out: {}", point.name, *image, reason);
    warning.images = {*image};
  } else {
    warning.message = fmt::format("{} is left out: {}", point.name, reason);
  }
  report.warnings.push_back(std::move(warning));
  report.rejected.push_back({point.name, std::move(image), std::move(reason)});
}

/// The check points, or the others. Those that cannot be measured go to the report.
std::vector<Target> TargetsOf(const MarkedViews& views, std::span<const ControlPoint> points,
                              bool are_checks, Georeference& report) {
  std::vector<Target> targets;
  for (const ControlPoint& point : points) {
    if (point.is_check != are_checks) continue;
    Target target{&point, views.MarksOf(point)};
    if (target.marks.empty()) {
      report.rejected.push_back({point.name, std::nullopt, "none of its photos is in the model"});
    } else if (!IsFinite(point.position)) {
      Reject(report, point, std::nullopt,
             "it lies outside the coordinate system; check its coordinates");
    } else {
      target.Look(views);
      if (target.is_triangulated || point.has_height) {
        targets.push_back(std::move(target));
      } else {
        report.rejected.push_back(
            {point.name, std::nullopt, "it has no height, and no two marks that agree"});
      }
    }
  }
  return targets;
}

/// Of a point that one ray has to place, other marks are wrong only if they miss that place.
void RejectUnusedMarks(const Model& model, const MarkedViews& views, const Target& target,
                       std::span<const Target> others, Georeference& report) {
  for (const ViewMark& mark : target.marks) {
    if (std::ranges::count(target.seen.marks, mark.view, &ViewMark::view) > 0) continue;
    const double miss_px = views.MissPx(mark, target.seen.position);
    if (!target.is_triangulated && miss_px < kNotablePx) continue;
    const auto mistaken = std::ranges::find_if(others, [&](const Target& other) {
      return &other != &target && views.MissPx(mark, other.seen.position) < kNotablePx;
    });
    Reject(report, *target.point, model.views[mark.view].name,
           fmt::format("it is {:.0f} px from where the point is{}; mark it again", miss_px,
                       mistaken == others.end() ? "" : ", and lies on " + mistaken->point->name));
  }
}

class ControlFitter {
 public:
  ControlFitter(Context& context, Model& model, std::span<const ControlPoint> points,
                const AlignOptions& options)
      : context_(context),
        model_(model),
        views_(model),
        options_(options),
        targets_(TargetsOf(views_, points, false, report_)) {}

  /// Moves the model, unless it fails.
  bool Place(const Gravity& gravity) {
    const std::vector<PointPair> pairs = FirmPairs();
    const std::optional<MedianFit> robust = pairs.size() < 3 ? std::nullopt : FitLeastMedian(pairs);
    if (!robust) {
      return GiveUp(GeoreferenceFailure::kTooFewControlPoints,
                    fmt::format("{} control points have a height and two marks that agree in the "
                                "model's photos, and 3 are needed; mark more, in pixels of the "
                                "photos as they are stored",
                                pairs.size()));
    }
    // Points on level ground fit their mirror image just as well, upside down.
    if (TiltDeg(gravity, robust->similarity.motion.rotation) > 90) {
      const std::optional<MedianFit> mirrored = FitLeastMedian(Mirrored(pairs));
      if (mirrored && mirrored->typical_error < 2 * robust->typical_error) {
        return GiveUp(GeoreferenceFailure::kMirrored,
                      "the control points are a mirror image of their marks, so the model would be "
                      "upside down; write east before north, or longitude before latitude");
      }
    }
    MarkBlunders(*robust);
    std::vector<Vec3d> places;
    for (const PointPair& pair : FirmPairs()) places.push_back(pair.to);
    const std::optional<Similarity3d> fit = FitLeastSquares(FirmPairs());
    if (!fit || IsLine(places)) {
      return GiveUp(GeoreferenceFailure::kAlongOneLine,
                    "the control points that can be used lie along one line, which leaves the roll "
                    "about it open; add one well to its side");
    }
    tilt_deg_ = TiltDeg(gravity, fit->motion.rotation);
    TransformModel(model_, fit->ToPublic());
    Look();
    return true;
  }

  /// A bend hides small blunders and passes for noise, so the adjustment is repeated if either
  /// looks different after it.
  void Adjust(std::span<const PositionPrior> cameras) {
    constexpr int kRounds = 3;
    constexpr double kMuchLess = 0.5;
    are_heights_false_ = AreHeightsFalse();
    for (int round = 0; round < kRounds; ++round) {
      const ControlNoise before = noise_;
      const auto wrong = std::ranges::count(targets_, true, &Target::is_wrong);
      AdjustToPriors(context_, model_, cameras, Priors(), options_);
      Look();
      if (round + 1 == kRounds) break;
      if (const auto robust = FitLeastMedian(FirmPairs())) MarkBlunders(*robust);
      Look();
      if (wrong == std::ranges::count(targets_, true, &Target::is_wrong) &&
          noise_.horizontal > kMuchLess * before.horizontal &&
          noise_.vertical > kMuchLess * before.vertical) {
        break;
      }
    }
    report_.is_adjusted = true;
  }

  Georeference Finish() && {
    if (report_.failure) return std::move(report_);
    std::vector<Vec3d> places;
    double sum = 0;
    for (const Target& target : targets_) {
      if (target.is_wrong) {
        Reject(report_, *target.point, std::nullopt,
               fmt::format("its coordinates are {:.2f} m from its {}; check both",
                           Norm(target.error()), target.marks.size() == 1 ? "mark" : "marks"));
        continue;
      }
      RejectUnusedMarks(model_, views_, target, targets_, report_);
      report_.control.push_back(target.ToFit());
      sum += SquaredNorm(target.error());
      places.push_back(target.place());
    }
    const auto count = static_cast<double>(places.size());
    report_.residual_m = std::sqrt(sum / count);
    const auto [length, width] = ExtentsOf(places);
    const double radius = std::hypot(length, width);
    // Few points may happen to fit well, and an adjustment makes them.
    const double caution = 1 + 3 / (count - 2);
    report_.scale_uncertainty = caution * noise_.horizontal / (radius * std::sqrt(count));
    report_.uncertainty_deg = Degrees(std::hypot(
        report_.scale_uncertainty,
        caution * noise_.vertical * std::hypot(1 / width, 1 / length) / std::sqrt(count)));
    Judge();
    return std::move(report_);
  }

 private:
  bool GiveUp(GeoreferenceFailure cause, std::string message) {
    report_.failure_cause = cause;
    report_.failure = std::move(message);
    return false;
  }

  void Doubt(std::string message) {
    report_.warnings.push_back({WarningCode::kDoubtfulGeoreference, std::move(message)});
  }

  std::vector<PointPair> FirmPairs() const {
    std::vector<PointPair> pairs;
    for (const Target& target : targets_) {
      if (target.is_firm() && !target.is_wrong)
        pairs.push_back({target.seen.position, target.place()});
    }
    return pairs;
  }

  double PixelSize() const {
    std::vector<double> sizes;
    for (const Target& target : targets_) {
      if (target.is_triangulated) sizes.push_back(target.seen.pixel_size);
    }
    return sizes.empty() ? 0 : Median(sizes);
  }

  void MarkBlunders(const MedianFit& robust) {
    const Blunders blunders =
        FindBlunders(FirmPairs(), robust, robust.similarity.scale * PixelSize());
    is_ambiguous_ |= blunders.is_ambiguous;
    for (int i = 0; Target& target : targets_) {
      if (target.is_firm() && !target.is_wrong) target.is_wrong = blunders.is_wrong[i++];
    }
  }

  /// Measures all points anew, and holds those that are not firm against the noise of the others.
  void Look() {
    constexpr double kDeviations = 6;
    for (Target& target : targets_) {
      Target again = target;
      again.Look(views_);
      // Marks at the edge of the limit must not take away a point that the fit rests on.
      if (again.is_triangulated || !target.is_triangulated) {
        target = std::move(again);
      } else {
        target.seen.position = views_.NearestOnRay(target.seen.marks, target.place()).position;
      }
    }
    noise_ = MeasureNoise(FirmPairs(), PixelSize()).value_or(noise_);
    const double limit = kDeviations * std::hypot(noise_.horizontal, noise_.vertical_with_dome);
    for (Target& target : targets_) {
      if (target.is_firm()) continue;
      target.is_wrong =
          !(Norm(target.error()) <= std::max(limit, kNotablePx * target.seen.pixel_size));
    }
  }

  /// People who have no heights write one number for all. A floor has that too, but then the
  /// model's heights differ by no more than a dome and the marks' noise.
  bool AreHeightsFalse() const {
    constexpr double kSameM = 1e-3;
    constexpr double kEarthDiameterM = 12.7e6;
    constexpr double kFlatPx = 4;
    const std::vector<PointPair> pairs = FirmPairs();
    const auto are_same = [&](double curve) {
      const auto height = [&](const PointPair& pair) {
        return pair.to[2] + curve * Square(HorizontalNorm(pair.to));
      };
      const auto [lowest, highest] = std::ranges::minmax(pairs, {}, height);
      return height(highest) - height(lowest) < kSameM;
    };
    return (are_same(0) || are_same(1 / kEarthDiameterM)) &&
           std::min(noise_.vertical, noise_.vertical_with_dome) > kFlatPx * PixelSize();
  }

  std::vector<ControlPrior> Priors() const {
    constexpr double kLoose = 30;  // Enough to keep the model level, and not to bend it.
    const double vertical = (are_heights_false_ ? kLoose : 1) * noise_.vertical;
    std::vector<ControlPrior> priors;
    for (const Target& target : targets_) {
      if (target.is_wrong) continue;
      priors.push_back(
          {target.place(),
           {noise_.horizontal, noise_.horizontal, target.point->has_height ? vertical : INFINITY},
           target.seen.position,
           target.seen.marks});
    }
    return priors;
  }

  void Judge() {
    constexpr double kMostTiltDeg = 15;
    constexpr double kMostUncertaintyDeg = 5;
    if (are_heights_false_) {
      Doubt(fmt::format(
          "all control points have one height, but the photos show them {:.2f} m "
          "(RMS) from any plane; the model is levelled by them, so survey their heights "
          "for its own to be true",
          noise_.vertical_with_dome));
    }
    if (is_ambiguous_) {
      report_.warnings.push_back({WarningCode::kWrongControlPoint,
                                  "a control point is wrong, but there are too few to tell which; "
                                  "check them all, or add more"});
    } else if (report_.residual_m > std::max(kNotableM, kNotablePx * PixelSize())) {
      Doubt(
          fmt::format("the control points disagree with the photos by {:.2f} m (RMS), or {:.0f} "
                      "pixels; check how they were surveyed, and their coordinate system",
                      report_.residual_m, report_.residual_m / PixelSize()));
    } else if (report_.uncertainty_deg > kMostUncertaintyDeg) {
      Doubt(
          fmt::format("the control points leave the model's turn uncertain by {:.0f} degrees; "
                      "spread them over the whole site",
                      report_.uncertainty_deg));
    }
    // Three or four points can hide a wrong height in a tilt.
    if (tilt_deg_ > kMostTiltDeg && FirmPairs().size() <= 4) {
      Doubt(
          fmt::format("by the control points, up is {:.0f} degrees from where the photos suggest; "
                      "check their heights",
                      tilt_deg_));
    }
  }

  Context& context_;
  Model& model_;
  MarkedViews views_;
  const AlignOptions& options_;
  Georeference report_;
  std::vector<Target> targets_;
  ControlNoise noise_;
  double tilt_deg_ = 0;
  bool is_ambiguous_ = false;
  bool are_heights_false_ = false;
};

}  // namespace

std::optional<std::string> FaultOfLayout(std::span<const ControlPoint> points) {
  std::vector<Vec3d> places;
  for (const ControlPoint& point : points) {
    if (!point.is_check && point.has_height && point.marks.size() > 1 && IsFinite(point.position))
      places.push_back(point.position);
  }
  if (places.size() < 3) {
    return fmt::format(
        "{} control points have a height and marks in two photos, and 3 are needed, not along one "
        "line; add more (points named CHK- do not count)",
        places.size());
  }
  // A mistyped point far away would make any others look like one end of a line.
  constexpr double kFar = 10;
  const Vec3d middle = MedianPoint(places);
  std::vector<double> distances(places.size());
  std::ranges::transform(places, distances.begin(),
                         [&](const Vec3d& p) { return Norm(p - middle); });
  const double limit = kFar * Median(distances);
  std::vector<Vec3d> near = places;
  std::erase_if(near, [&](const Vec3d& place) { return Norm(place - middle) > limit; });
  if (!IsLine(places) || !IsLine(near)) return std::nullopt;
  return "the control points lie along one line, which leaves the roll about it open; add one well "
         "to its side";
}

Georeference AlignToControl(Context& context, Model& model, std::span<const ControlPoint> points,
                            std::span<const std::optional<CameraPosition>> positions,
                            std::span<const PhotoMetadata> photos, const AlignOptions& options) {
  ControlFitter fitter(context, model, points, options);
  if (!fitter.Place(FindGravity(context, model, photos))) return std::move(fitter).Finish();
  PositionFit gps;
  if (!positions.empty()) {
    gps = FitToPositions(model, positions, photos, Gravity{{0, 0, -1}, Radians(1)}, true);
  }
  const bool uses_gps = gps.shows_bends && !gps.report.failure;
  fitter.Adjust(uses_gps ? gps.priors : std::vector<PositionPrior>());
  Georeference report = std::move(fitter).Finish();
  if (uses_gps) {
    report.fixes = gps.report.fixes;
    report.outliers = std::move(gps.report.outliers);
    report.flights = std::move(gps.report.flights);
  }
  return report;
}

void MeasureCheckPoints(const Model& model, std::span<const ControlPoint> points,
                        Georeference& report) {
  constexpr double kResiduals = 5;
  const MarkedViews views(model);
  for (const Target& target : TargetsOf(views, points, true, report)) {
    RejectUnusedMarks(model, views, target, {}, report);
    report.check.push_back(target.ToFit());
    const double error_m = Norm(target.error());
    if (error_m > std::max({kNotableM, kNotablePx * target.seen.pixel_size,
                            kResiduals * report.residual_m})) {
      report.warnings.push_back(
          {WarningCode::kDoubtfulGeoreference,
           fmt::format(
               "the check point {} is {:.2f} m off; check it, or add control points near it",
               target.point->name, error_m)});
    }
  }
}

}  // namespace rayweld
