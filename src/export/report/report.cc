// The page is page.html, page.css and the scripts, with the job as JSON inside it.
#include "rayweld/report.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <ranges>

#include "export/report/geometry.h"
#include "export/report/plan.h"
#include "export/report/report_page.h"
#include "export/report/viewer_frame.h"
#include "formats/colmap/records.h"
#include "math/lens_kinds.h"
#include "math/reprojection_errors.h"
#include "page.inc"
#include "rayweld/files.h"
#include "rayweld/system.h"
#include "runtime/host/loops.h"

namespace rayweld {
namespace {

using Json = nlohmann::json;

// With the page itself, these come to under 10 MB. A dense result takes 3.5 MB, so the points and
// the thumbnails then get a part of theirs.
constexpr std::size_t kPartBesideDense = 4;
constexpr std::size_t kMaxPoints = 160'000;
constexpr std::size_t kMaxLinks = 30'000;
constexpr std::size_t kRowBudgetBytes = 2'800'000;
constexpr std::size_t kThumbnailBudgetBytes = 2'400'000;  // Before base 64.
constexpr std::size_t kMaxTextBytes = 4096;
constexpr std::size_t kMaxWarnings = 16;

/// Without a '<', no text can end the script element that holds it.
std::string ToScriptText(const Json& json) {
  std::string text;
  for (const char letter : json.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    if (letter == '<') {
      text += "\\u003c";
    } else {
      text += letter;
    }
  }
  return text;
}

double Rounded(double value) { return std::round(value * 1e3) / 1e3; }

/// The camera's centre, then the directions of its image's corners.
Json Frustum(const View& view, const Camera& camera, const ViewerFrame& frame) {
  const Rigid3d world_from_camera = Inverse(ToRigid(view.camera_from_world));
  const Intrinsics<double> k = ToIntrinsics(camera);
  Json numbers;
  const auto add = [&](const Vec3d& vector) {
    for (int axis = 0; axis < 3; ++axis) numbers.push_back(Rounded(vector[axis]));
  };
  add(frame.Place(world_from_camera.translation));
  for (const auto& [x, y] : {std::pair(-1, -1), {1, -1}, {1, 1}, {-1, 1}}) {
    // A panorama shows the front face of its cube.
    const Vec3d ray = IsPanorama(camera)
                          ? Vec3d{1.0 * x, 1.0 * y, 1}
                          : Vec3d{x * camera.width / (2 * k.fx), y * camera.height / (2 * k.fy), 1};
    add(frame.axes * (world_from_camera.rotation * Normalized(ray)));
  }
  return numbers;
}

/// Fills in the rows of a model's photos, and returns its observations' errors.
HostArray<double> DescribeViews(Cpu& cpu, const Model& model, std::size_t index,
                                std::vector<Json>& rows) {
  const ReprojectionError error_of(model);
  HostArray<double> errors(model.track_offsets.back());
  const auto measure = [&](int point) {
    for (int i = model.track_offsets[point]; const Observation& seen : model.track(point)) {
      errors[i++] = error_of(point, seen);
    }
  };
  ForEachLight(cpu, static_cast<int>(model.points.size()), measure, 1024);
  std::vector<std::pair<int, double>> totals(model.views.size());
  for (std::size_t i = 0; i < errors.size(); ++i) {
    auto& [count, sum] = totals[model.observations[i].view];
    ++count;
    sum += errors[i];
  }
  for (std::size_t v = 0; v < model.views.size(); ++v) {
    const View& view = model.views[v];
    const auto [count, sum] = totals[v];
    rows.at(view.id - 1)
        .update({{"model", index},
                 {"features", view.pixels.size()},
                 {"points", count},
                 {"error", Rounded(sum / std::max(count, 1))},
                 {"focal", Rounded(std::abs(ToIntrinsics(model.cameras[view.camera]).fx))}});
  }
  return errors;
}

void DescribeFirstModel(const PhotoReconstruction& job, std::span<const double> errors,
                        const DensePreview* dense, std::vector<Json>& rows, Json& data) {
  const Model& model = job.models.front();
  const ViewerFrame frame =
      FitViewerFrame(model, job.photos, dense != nullptr ? dense->cloud : PointCloud());
  if (dense != nullptr) data["dense"] = PackDense(*dense, frame);
  for (const View& view : model.views) {
    rows[view.id - 1]["frustum"] = Frustum(view, model.cameras[view.camera], frame);
  }
  constexpr int kBinsPerPixel = 10;
  std::vector<int> histogram(2 * kBinsPerPixel + 1);
  double sum = 0;
  for (const double error : errors) {
    ++histogram[error < 2 ? static_cast<int>(error * kBinsPerPixel) : histogram.size() - 1];
    sum += error;
  }
  data.update({{"registered", model.views.size()},
               {"points", model.points.size()},
               {"error", sum / std::max<double>(errors.size(), 1)},
               {"histogram", histogram},
               {"cloud",
                PackPoints(model, frame, kMaxPoints / (dense != nullptr ? kPartBesideDense : 1))}});
}

/// A row for each photo that could be read, in order, then one for each that could not.
std::vector<Json> StartRows(const PhotoReconstruction& job) {
  std::map<std::string_view, std::string_view> reasons;
  for (const auto& [name, reason] : job.unregistered) reasons[name] = reason;
  std::vector<Json> rows;
  for (const auto& [name, width, height, metadata, thumbnail] : job.photos) {
    rows.push_back({{"id", rows.size()},
                    {"name", name},
                    {"size", {width, height}},
                    {"camera", metadata.make.substr(0, 64) + ' ' + metadata.model.substr(0, 64)}});
    if (reasons.contains(name)) rows.back()["reason"] = reasons[name];
  }
  std::map<std::string_view, std::string_view> doubts;
  for (const Warning& warning : job.warnings) {
    for (const std::string& name : warning.images) doubts.emplace(name, NameOf(warning.code));
  }
  for (std::size_t i = 0; i < job.photos.size(); ++i) {
    if (const auto doubt = doubts.find(job.photos[i].name); doubt != doubts.end())
      rows[i]["doubt"] = doubt->second;
  }
  for (const auto& [name, reason] : job.skipped) {
    rows.push_back({{"id", rows.size()}, {"name", name}, {"reason", reason}});
  }
  return rows;
}

/// Photos that were left out or are in doubt come first, and are the last to lose their row or
/// thumbnail.
Json FitRows(std::vector<Json> rows, const std::vector<PhotoNote>& photos,
             std::size_t thumbnail_budget) {
  std::ranges::stable_partition(
      rows, [](const Json& row) { return row.contains("reason") || row.contains("doubt"); });
  Json kept = Json::array();
  std::size_t row_bytes = 0;
  std::size_t thumbnail_bytes = 0;
  for (Json& row : rows) {
    constexpr std::size_t kThumbnailKeyBytes = 20;
    row_bytes += ToScriptText(row).size() + kThumbnailKeyBytes;
    if (row_bytes > kRowBudgetBytes) break;
    if (const auto id = row["id"].get<std::size_t>(); id < photos.size()) {
      thumbnail_bytes += photos[id].thumbnail_jpeg.size();
      if (thumbnail_bytes <= thumbnail_budget) row["thumbnail"] = Base64(photos[id].thumbnail_jpeg);
    }
    kept.push_back(std::move(row));
  }
  return kept;
}

}  // namespace

std::string ReportPage(Cpu& cpu, const PhotoReconstruction& job, const DensePreview* dense) {
  Json data{{"version", Version()},
            {"device", job.device},
            {"images", job.photos.size()},
            {"skipped", job.skipped.size()},
            {"unregistered", job.unregistered.size()},
            {"models", job.models.size()},
            {"pairs", job.links.size()},
            {"links", Json::array()},
            {"seconds", Json::array()}};
  if (job.failure) data["failure"] = job.failure->substr(0, kMaxTextBytes);
  if (!job.device.empty()) data["verdict"] = NameOf(job.verdict);
  data["warnings"] = Json::array();
  for (const Warning& warning : job.warnings | std::views::take(kMaxWarnings)) {
    data["warnings"].push_back(warning.message.substr(0, kMaxTextBytes));
  }
  std::vector<Json> rows = StartRows(job);
  for (std::size_t i = 0; i < job.models.size(); ++i) {
    const HostArray<double> errors = DescribeViews(cpu, job.models[i], i, rows);
    if (i == 0) DescribeFirstModel(job, errors, dense, rows, data);
  }
  if (!job.models.empty() && !job.georeferences.empty() && !job.georeferences.front().failure) {
    data["plan"] = DescribePlan(job.models.front(), job.georeferences.front());
  }
  data["photos"] = FitRows(std::move(rows), job.photos,
                           kThumbnailBudgetBytes / (dense != nullptr ? kPartBesideDense : 1));
  for (const Link& link : std::span(job.links).first(std::min(job.links.size(), kMaxLinks))) {
    data["links"].push_back({link.images.first, link.images.second, link.inliers});
  }
  for (const auto& [stage, seconds] : job.seconds) data["seconds"].push_back({stage, seconds});
  if (dense != nullptr && dense->seconds > 0) data["seconds"].push_back({"dense", dense->seconds});

  std::string page(kPage);
  constexpr std::string_view kSlot = "JOB_JSON";
  return page.replace(page.find(kSlot), kSlot.size(), ToScriptText(data));
}

void WriteReportPage(const std::filesystem::path& path, const PhotoReconstruction& job) {
  Cpu one_thread(1);
  WriteWholeFile(path, ReportPage(one_thread, job));
}

PhotoReconstruction JobOfModel(Model model) {
  colmap::RequireConsistent(model);
  PhotoReconstruction job;
  for (View& view : model.views) {
    const Camera& camera = model.cameras[view.camera];
    job.photos.push_back({.name = view.name, .width = camera.width, .height = camera.height});
    view.id = job.photos.size();
  }
  job.models.push_back(std::move(model));
  return job;
}

std::string ModelPage(Model model) {
  Cpu one_thread(1);
  return ReportPage(one_thread, JobOfModel(std::move(model)));
}

}  // namespace rayweld
