#include "georeference/survey.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "georeference/control/control_fit.h"
#include "georeference/maps/geodesy.h"
#include "georeference/similarity.h"
#include "platform/input_file.h"
#include "platform/plain_text.h"

namespace rayweld {
namespace {

constexpr std::size_t kMostListBytes = 64'000'000;

bool IsUtm(const Crs& crs) {
  return crs.name.size() == 10 &&
         (crs.name.starts_with("EPSG:326") || crs.name.starts_with("EPSG:327"));
}

bool HasControl(std::span<const ControlPoint> points) {
  return !std::ranges::all_of(points, &ControlPoint::is_check);
}

/// A photo that does not say which hemisphere it is in follows those that do.
std::vector<std::optional<GpsFix>> FixesOf(std::span<const PhotoMetadata> photos) {
  std::vector<std::optional<GpsFix>> fixes;
  std::vector<std::optional<GpsFix>> known;
  for (const PhotoMetadata& photo : photos) {
    fixes.push_back(photo.gps);
    if (photo.gps && photo.gps->is_hemisphere_known) known.push_back(photo.gps);
  }
  const std::optional<GpsFix> guide = MostCentral(known);
  const bool has_heights = HaveHeights(fixes);
  for (std::optional<GpsFix>& fix : fixes) {
    if (fix && !has_heights) fix->altitude_m.reset();
    if (!fix || !guide || fix->is_hemisphere_known) continue;
    fix->latitude_deg = std::copysign(fix->latitude_deg, guide->latitude_deg);
    fix->longitude_deg = std::copysign(fix->longitude_deg, guide->longitude_deg);
  }
  return fixes;
}

/// One wrong sign mirrors the positions, which shows. Two only turn them round.
void DoubtHemisphere(std::span<const PhotoMetadata> photos, Georeference& report) {
  constexpr std::string_view kRemedy =
      "add that, as with `exiftool -GPSLatitudeRef=S -GPSLongitudeRef=E FOLDER`";
  if (std::ranges::any_of(
          photos, [](const auto& photo) { return photo.gps && photo.gps->is_hemisphere_known; }))
    return;
  if (report.failure_cause == GeoreferenceFailure::kMirrored) {
    report.failure = fmt::format(
        "the GPS positions do not say which hemisphere they are in, and as north and east they "
        "are a mirror image of the cameras; {}",
        kRemedy);
  } else if (!report.failure) {
    report.warnings.push_back(
        {WarningCode::kDoubtfulGeoreference,
         fmt::format("the GPS positions do not say which hemisphere they are in, so the model may "
                     "be in the wrong one and face the wrong way; {}",
                     kRemedy)});
  }
}

}  // namespace

Survey::Survey(const PhotoOptions& options, std::span<const std::string> names)
    : wants_utm_(options.crs == "utm" || options.crs == "UTM"),
      wants_positions_(options.georeference || options.geo) {
  if (options.crs && !wants_utm_) {
    try {
      wanted_ = ParseCrs(*options.crs);
    } catch (const Error& error) {
      Fail(ErrorKind::kInvalidArgument, "crs: {}", error.what());
    }
    Require(wanted_->kind == CrsKind::kProjected,
            "crs is {}, which is not a map projection; pass the EPSG code of one, or utm",
            Shown(*options.crs));
  }
  if (options.gcp) {
    control_ = Read<ControlPoint>(*options.gcp, ParseControlList, names);
    const auto fault = HasControl(control_) ? FaultOfLayout(control_) : std::nullopt;
    if (fault) throw Error(ErrorKind::kUnreadableInput, *options.gcp, *fault);
  }
  if (options.geo) {
    listed_ = Read<ListedPosition>(*options.geo, ParsePositionList, names);
    std::ranges::sort(listed_, {}, &ListedPosition::image);
  }
  const bool needs_gps = listed_.empty() && !HasControl(control_);
  Require(!needs_gps || !frame_ || !frame_->crs() || frame_->crs()->kind != CrsKind::kLocal,
          "GPS cannot be held against check points on a LOCAL grid; add control points");
  Require(!needs_gps || (frame_ ? frame_->origin().has_value() : !options.crs || HasProj()),
          "converting GPS positions to a map needs PROJ; {}, or leave out the coordinate system",
          kInstallProj);
}

template <class Entry>
std::vector<Entry> Survey::Read(const std::filesystem::path& path, const auto& parse,
                                std::span<const std::string> names) {
  return ParseFile(path, [&](const InputFile& file) {
    if (file.size() > kMostListBytes)
      Refuse("a list may have up to {} MB; check that this is the right file",
             kMostListBytes / 1'000'000);
    SurveyList<Entry> list = parse(PlainText(file.All()), names);
    for (const std::string& notice : list.notices)
      notices_.push_back(path.string() + ": " + notice);
    const Crs crs = ParseCrs(list.crs);
    std::vector<Vec3d> points;
    std::vector<Vec3d> with_heights;
    for (const Entry& entry : list.entries) {
      points.push_back(entry.position);
      if (entry.has_height) with_heights.push_back(entry.position);
    }
    const std::vector<Vec3d>& candidates = with_heights.empty() ? points : with_heights;
    const Vec3d middle = candidates[MostCentral(candidates)];
    if (crs.kind == CrsKind::kProjected && crs.wkt.empty() && HorizontalNorm(middle) < 360) {
      Refuse("{} may be in degrees, and reading it needs PROJ; {}", Shown(crs.name), kInstallProj);
    }
    if (!frame_) ChooseFrame(crs, middle, std::is_same_v<Entry, ControlPoint>);
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (!list.entries[i].has_height) points[i][2] = middle[2];
    }
    frame_->ToLocal(crs, points);
    for (std::size_t i = 0; i < points.size(); ++i) list.entries[i].position = points[i];
    return std::move(list.entries);
  });
}

void Survey::ChooseFrame(const Crs& from, const Vec3d& point, bool needs_map) {
  std::optional<Crs> crs = wanted_;
  if (!crs && from.kind != CrsKind::kGeographic && (!wants_utm_ || IsUtm(from))) crs = from;
  if (!crs) {
    const std::optional<GpsFix> fix = ToFix(from, point);
    if (!fix) {
      Refuse(
          "{}, {} lies outside {}; check the coordinate system, and that longitude or east comes "
          "first",
          point[0], point[1], Shown(from.name));
    }
    if (!wants_utm_ && !(needs_map && HasProj())) {
      frame_.emplace(*fix);
      if (needs_map) {
        notices_.push_back(
            fmt::format("without PROJ the model is in metres east, north and up, "
                        "and there is no points.las; {}",
                        kInstallProj));
      }
      return;
    }
    crs = ParseCrs(UtmZoneOf(*fix));
  }
  frame_.emplace(FrameNear(*crs, from, point));
  if (crs->kind == CrsKind::kProjected && crs->wkt.empty()) {
    notices_.push_back(fmt::format(
        "without PROJ, {} is taken as a plain grid in metres: its scale factor and the Earth's "
        "curve are skipped, and points.las does not name it; {}",
        crs->name, kInstallProj));
  }
  if (crs->has_vertical_datum && crs->name != from.name) {
    notices_.push_back(fmt::format(
        "heights are kept as they were given, and not converted to the vertical datum of {}",
        crs->name));
  }
  constexpr double kNotableScale = 0.002;  // Twice the most that UTM has.
  if (const double factor = frame_->scale() * crs->unit_m; std::abs(factor - 1) > kNotableScale) {
    notices_.push_back(
        fmt::format("{} has a scale of {:.4f} here, which the model's heights share; those in "
                    "points.las are true",
                    crs->name, factor));
  }
}

Survey::Positions Survey::ListedPositions(const Model& model) const {
  constexpr double kVerticalOverHorizontal = 2;
  Positions positions(model.views.size());
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const auto entry =
        std::ranges::lower_bound(listed_, model.views[i].name, {}, &ListedPosition::image);
    if (entry == listed_.end() || entry->image != model.views[i].name ||
        !std::isfinite(Norm(entry->position)))
      continue;
    CameraPosition& position =
        positions[i].emplace(CameraPosition{entry->position.entries, entry->has_height});
    if (const auto across = entry->horizontal_accuracy_m) {
      position.deviation = {*across, *across,
                            entry->vertical_accuracy_m.value_or(kVerticalOverHorizontal * *across)};
    }
  }
  return positions;
}

Survey::Positions Survey::GpsPositions(std::span<const PhotoMetadata> photos) {
  const std::vector<std::optional<GpsFix>> fixes = FixesOf(photos);
  Positions positions(fixes.size());
  const std::optional<GpsFix> middle = MostCentral(fixes);
  if (middle && !frame_ && (wanted_ || wants_utm_)) {
    ChooseFrame(ParseCrs(kWgs84),
                {middle->longitude_deg, middle->latitude_deg, middle->altitude_m.value_or(0)},
                true);
  }
  if (middle && !frame_) frame_.emplace(*middle);
  for (std::size_t i = 0; i < fixes.size(); ++i) {
    if (fixes[i] && frame_.value().origin()) positions[i] = frame_->ToLocal(*fixes[i]);
  }
  return positions;
}

Georeference Survey::Place(Context& context, Model& model, std::span<const PhotoMetadata> photos,
                           const AlignOptions& options) {
  const bool has_control = HasControl(control_);
  const bool had_frame = frame_.has_value();
  Positions positions;
  if (!listed_.empty()) {
    positions = ListedPositions(model);
  } else if (wants_positions_ || !has_control) {
    positions = GpsPositions(photos);
  }
  Georeference report;
  if (has_control) {
    report = AlignToControl(context, model, control_, positions, photos, options);
  } else {
    report = AlignToPositions(context, model, positions, photos, options);
    if (listed_.empty()) DoubtHemisphere(photos, report);
  }
  if (!report.failure) {
    Conclude(model, report);
  } else if (!had_frame) {
    frame_.reset();
  }
  std::ranges::move(std::exchange(notices_, {}), std::back_inserter(report.notices));
  return report;
}

void Survey::Conclude(Model& model, Georeference& report) {
  MeasureCheckPoints(model, control_, report);
  const MapFrame& frame = frame_.value();
  report.origin = frame.origin().value_or(GpsFix());
  const std::optional<Crs>& crs = frame.crs();
  if (!crs) return;
  report.crs = {crs->name, frame.offset().entries, crs->unit_m, crs->wkt};
  TransformModel(model, {.scale = frame.scale()});
  for (auto* points : {&report.control, &report.check}) {
    for (ControlPointFit& point : *points)
      point.position = (frame.scale() * Vec3d{point.position}).entries;
  }
}

}  // namespace rayweld
