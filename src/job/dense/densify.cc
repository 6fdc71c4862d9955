#include "job/dense/densify.h"

#include <algorithm>
#include <future>
#include <nlohmann/json.hpp>

#include "base/require.h"
#include "dense/depth/depth_maps.h"
#include "dense/texture/texture.h"
#include "export/dense/map_products.h"
#include "export/dense/trainer_depths.h"
#include "formats/colmap/model_staging.h"
#include "job/dense/depth_stage.h"
#include "rayweld/system.h"
#include "rayweld/undistort.h"
#include "runtime/backend.h"
#include "runtime/stage_clock.h"

namespace rayweld {
namespace {

namespace fs = std::filesystem;

std::vector<const char*> DenseFiles() {
  std::vector names{"stereo", "fused.ply", "mesh.ply", "mesh.glb", "report.html"};
  names.insert(names.end(), TrainerDepths::kFiles.begin(), TrainerDepths::kFiles.end());
  names.insert(names.end(), kMapProducts.begin(), kMapProducts.end());
  return names;
}

/// COLMAP's dense commands look for the model in the second.
constexpr std::array kDenseModels{"sparse/0", "sparse"};

void CheckDenseOptions(const DenseOptions& options) {
  constexpr int kLeastSide = 32;
  constexpr int kMostSide = 10'000;
  Require(options.max_side_px >= kLeastSide && options.max_side_px <= kMostSide,
          "the size of the depth maps is {}; pass {} to {} pixels", options.max_side_px, kLeastSide,
          kMostSide);
  Require(options.mesh || !options.max_triangles,
          "--max-triangles needs --mesh, or in a program max_triangles needs mesh; add it");
  Require(options.max_triangles.value_or(1) > 0, "the most triangles are {}; pass 1 or more",
          options.max_triangles.value_or(1));
}

void CheckDenseFolder(const StagedFolder& out) {
  for (const char* name : DenseFiles()) out.CheckOwnership(name);
  for (const char* name : kDenseModels) CheckModelFolder(out, name);
}

class DenseJob {
 public:
  DenseJob(Context& context, const fs::path& out, const DenseOptions& options)
      : context_(context),
        options_(options),
        out_(out, {.foreign_files = ForeignFiles::kRefuse, .sync_new_files = false}) {}

  /// Without `preview`, the result has a page of its own.
  DenseResult Run(const Model& given, const fs::path& photos, DensePreview* preview) && {
    Undistort(given, photos);
    const Workspace workspace(out_.Stage("fused.ply").parent_path(), model_);
    workspace.StageMaps(out_);
    clock_.Finish("undistort");

    dense::Fusion fusion(context_, model_, dense::CacheBudget(context_) / 4);
    DepthStage stage{workspace, workspace, out_.folder(), options_.seed, options_.store, &fusion};
    if (trainers_)
      stage.also = [&](int view, std::span<const float> depths) { trainers_->Write(view, depths); };
    stage.Run(context_, result_);
    clock_.Finish("depth");
    const PointCloud cloud = std::move(fusion).Fuse(
        workspace.pixels(), [&](int view) { return workspace.ReadMaps(context_, view); });
    clock_.Finish("fuse");
    StageSurface(cloud, workspace);
    if (preview != nullptr) {
      *preview = std::move(preview_);
    } else {
      WriteWholeFile(
          out_.Stage("report.html"),
          ReportPage(context_.backend().cpu(), JobOfModel(std::move(model_)), &preview_));
    }
    context_.backend().Report({.stage = "commit"});  // The last chance to cancel.
    out_.Commit();
    stage.ClearStore();
    clock_.Finish("write");
    result_.seconds = clock_.times();
    result_.report_json = DenseReport(context_, result_);
    return std::move(result_);
  }

 private:
  static constexpr std::launch kAside = std::launch::async | std::launch::deferred;

  void Undistort(const Model& given, const fs::path& photos) {
    const UndistortOptions undistort{.max_side_px = options_.max_side_px,
                                     .masks = options_.masks,
                                     .mask = options_.mask,
                                     .keeps_pinholes = true};
    CheckUndistort(photos, out_, undistort);
    CheckDenseFolder(out_);
    if (options_.before_staging) options_.before_staging();
    for (const char* name : DenseFiles()) {
      if (out_.Wrote(name)) out_.Retire(name);
    }
    model_ = UndistortPhotos(context_, given, photos, out_, undistort);
    for (const char* name : kDenseModels)
      StageModelWith(context_.backend().cpu(), out_, name, model_, {});
    std::string names;
    std::string sources;
    for (const View& view : model_.views) {
      names += view.name + '\n';
      sources += view.name + "\n__auto__, 20\n";
    }
    WriteWholeFile(out_.Stage("stereo/fusion.cfg"), names);
    WriteWholeFile(out_.Stage("stereo/patch-match.cfg"), sources);
    if (TrainerDepths::Suits(model_)) {
      trainers_.emplace(model_, out_);
    } else {
      result_.notices.emplace_back(
          "two photos differ only in their extensions, so there is nothing for trainers; rename "
          "one");
    }
  }

  void StageSurface(const PointCloud& cloud, const Workspace& workspace) {
    const Georeference* map = options_.georeference && !options_.georeference->failure
                                  ? &*options_.georeference
                                  : nullptr;
    auto cloud_file = std::async(kAside, WriteCloud, out_.Stage("fused.ply"), std::cref(cloud));
    auto trainer_files = std::async(kAside, [&] {
      if (trainers_) trainers_->Finish(cloud, map != nullptr ? WorldUp::kZ : WorldUp::kMinusY);
    });
    result_.points = preview_.all_points = std::ssize(cloud.points);
    preview_.cloud = ThinCloud(cloud, DensePreview::kPoints);
    if (options_.mesh) StageMesh(cloud, workspace.pixels());
    if (map != nullptr && !cloud.points.empty()) {
      if (auto problem = StageMapProducts(cloud, *map, out_))
        result_.notices.push_back(std::move(*problem));
      clock_.Finish("map");
    }
    cloud_file.get();
    trainer_files.get();
    if (result_.points == 0 || (options_.mesh && result_.triangles == 0)) {
      result_.failure =
          "the photos agree on no surface; check that the model is theirs, and that they overlap "
          "and show texture";
    }
  }

  void StageMesh(const PointCloud& cloud, const dense::PixelSource& pixels) {
    const Mesh mesh = MeshCloud(context_, cloud, {.max_triangles = options_.max_triangles});
    result_.triangles = preview_.all_triangles = std::ssize(mesh.triangles);
    clock_.Finish("mesh");
    if (mesh.triangles.empty()) return;
    auto mesh_file = std::async(kAside, WriteMesh, out_.Stage("mesh.ply"), std::cref(mesh));
    // Meshing fewer points is far quicker than simplifying.
    auto coarse = std::async(kAside, [&] {
      if (result_.triangles <= DensePreview::kTriangles) return Mesh(mesh);
      Context aside({.device = Device::kCpu, .threads = 1});
      return MeshCloud(aside, preview_.cloud, {.max_triangles = DensePreview::kTriangles});
    });
    const TexturedMesh textured = dense::PaintMesh(context_, mesh, model_, pixels);
    clock_.Finish("texture");
    WriteGlb(out_.Stage("mesh.glb"), textured);
    mesh_file.get();
    preview_.mesh = coarse.get();
  }

  Context& context_;
  const DenseOptions& options_;
  StageClock clock_;
  StagedFolder out_;
  Model model_;  ///< Of the undistorted images.
  std::optional<TrainerDepths> trainers_;
  DensePreview preview_;
  DenseResult result_;
};

}  // namespace

void CheckDensify(const fs::path& out, const DenseOptions& options) {
  CheckDenseOptions(options);
  if (!fs::exists(out)) return;
  const StagedFolder staged(out);
  CheckUndistort({}, staged);
  CheckDenseFolder(staged);
}

nlohmann::ordered_json DenseJson(const DenseResult& result) {
  nlohmann::ordered_json json{{"views", result.views},
                              {"points", result.points},
                              {"triangles", result.triangles},
                              {"reused_maps", result.reused_maps}};
  if (result.failure) json["error"] = *result.failure;
  double total = 0;
  for (const auto& [stage, seconds] : result.seconds) {
    json["seconds"][stage] = seconds;
    total += seconds;
  }
  json["seconds"]["total"] = total;
  return json;
}

DenseResult Densify(Context& context, const Model& model, const fs::path& photos,
                    const fs::path& out, const DenseOptions& options) {
  CheckDenseOptions(options);
  dense::RequireBaseline(model);
  return DenseJob(context, out, options).Run(model, photos, nullptr);
}

DenseResult DensifyForJob(Context& context, const Model& model, const fs::path& photos,
                          const fs::path& out, const DenseOptions& options, DensePreview& preview) {
  dense::RequireBaseline(model);
  return DenseJob(context, out, options).Run(model, photos, &preview);
}

std::string DenseReport(Context& context, const DenseResult& result) {
  nlohmann::ordered_json report{{"device", context.device_name()}, {"rayweld", Version()}};
  report.update(DenseJson(result));
  report["host_mb"] = static_cast<double>(PeakHostBytes()) / 1e6;
  report["device_mb"] = static_cast<double>(context.peak_buffer_bytes()) / 1e6;
  return report.dump(2) + '\n';
}

}  // namespace rayweld
