#include "job/dense/densify.h"

#include <algorithm>
#include <future>
#include <nlohmann/json.hpp>

#include "dense/depth/depth_maps.h"
#include "dense/depth/plane_files.h"
#include "dense/fusion.h"
#include "dense/texture/texture.h"
#include "formats/colmap/model_staging.h"
#include "ingest/store/block_store.h"
#include "job/dense/workspace.h"
#include "platform/input_file.h"
#include "rayweld/system.h"
#include "rayweld/undistort.h"
#include "runtime/backend.h"
#include "runtime/stage_clock.h"

namespace rayweld {
namespace {

namespace fs = std::filesystem;

constexpr std::array kDenseFiles{"stereo", "fused.ply", "mesh.ply", "mesh.glb"};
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
  for (const char* name : kDenseFiles) out.CheckOwnership(name);
  for (const char* name : kDenseModels) CheckModelFolder(out, name);
}

class DenseJob {
 public:
  DenseJob(Context& context, const fs::path& out, const DenseOptions& options)
      : context_(context),
        options_(options),
        out_(out, {.foreign_files = ForeignFiles::kRefuse, .sync_new_files = false}) {}

  DenseResult Run(const Model& given, const fs::path& photos) && {
    const UndistortOptions undistort{.max_side_px = options_.max_side_px,
                                     .masks = options_.masks,
                                     .mask = options_.mask,
                                     .keeps_pinholes = true};
    CheckUndistort(photos, out_, undistort);
    CheckDenseFolder(out_);
    if (options_.before_staging) options_.before_staging();
    for (const char* name : kDenseFiles) {
      if (out_.Wrote(name)) out_.Retire(name);
    }
    model_ = UndistortPhotos(context_, given, photos, out_, undistort);
    const Workspace workspace(out_.Stage("fused.ply").parent_path(), model_);
    StageModels(workspace);
    clock_.Finish("undistort");

    const dense::PixelSource pixels = [&](int view) { return workspace.ReadPixels(view); };
    dense::Fusion fusion(context_, model_, dense::CacheBudget(context_) / 4);
    EstimateMaps(workspace, pixels, fusion);
    clock_.Finish("depth");
    const PointCloud cloud = std::move(fusion).Fuse(
        pixels, [&](int view) { return workspace.ReadMaps(context_, view); });
    result_.points = std::ssize(cloud.points);
    clock_.Finish("fuse");
    auto cloud_file = std::async(kAside, WriteCloud, out_.Stage("fused.ply"), std::cref(cloud));
    if (options_.mesh) StageMesh(cloud, pixels);
    cloud_file.get();
    if (result_.points == 0 || (options_.mesh && result_.triangles == 0)) {
      result_.failure =
          "the photos agree on no surface; check that the model is theirs, and that they overlap "
          "and show texture";
    }
    context_.backend().Report({.stage = "write"});  // The last chance to cancel.
    out_.Commit();
    ClearStore();
    clock_.Finish("write");
    result_.seconds = clock_.times();
    result_.report_json = Report();
    return std::move(result_);
  }

 private:
  static constexpr std::launch kAside = std::launch::async | std::launch::deferred;

  int views() const { return static_cast<int>(model_.views.size()); }
  fs::path store() const { return out_.folder() / "store/depth"; }

  void StageModels(const Workspace& workspace) {
    for (const char* name : kDenseModels)
      StageModelWith(context_.backend().cpu(), out_, name, model_, {});
    std::string names;
    std::string sources;
    for (int view = 0; view < views(); ++view) {
      for (const char* kind : {"depth", "normal"}) out_.Stage(workspace.MapName(kind, view));
      names += model_.views[view].name + '\n';
      sources += model_.views[view].name + "\n__auto__, 20\n";
    }
    WriteWholeFile(out_.Stage("stereo/fusion.cfg"), names);
    WriteWholeFile(out_.Stage("stereo/patch-match.cfg"), sources);
  }

  /// Over about ten seconds on a card, or on a few cores.
  bool IsLong() const {
    double pixels = 0;
    for (const View& view : model_.views)
      pixels += 1.0 * model_.cameras[view.camera].width * model_.cameras[view.camera].height;
    return pixels > (context_.device() == Device::kCpu ? 1e7 : 2e8);
  }

  /// Of all that the planes depend on.
  std::string NameOfInput(const Workspace& workspace) const {
    const auto digest_of = [](const fs::path& path) {
      return fs::exists(path)
                 ? ParseFile(path, [](const InputFile& file) { return DigestOf({file.All()}); })
                 : Digest{};
    };
    std::vector<Digest> parts(2 * model_.views.size());
    context_.backend().cpu().ForEach(views(), [&](int view) {
      parts[2 * view] = digest_of(workspace.ImageOf(view));
      parts[2 * view + 1] = digest_of(workspace.MaskOf(view));
    });
    for (const char* table : {"cameras.bin", "images.bin", "points3D.bin"})
      parts.push_back(digest_of(stage_ / "sparse" / table));
    const Digest all = DigestOf(
        {BytesOf(parts), Version(), context_.device_name(), std::to_string(options_.seed)});
    return fmt::format("{:016x}{:016x}", all[0], all[1]);
  }

  void EstimateMaps(const Workspace& workspace, const dense::PixelSource& pixels,
                    dense::Fusion& fusion) {
    stage_ = out_.Stage("fused.ply").parent_path();
    dense::DepthRun run{.seed = options_.seed};
    if (options_.store.value_or(IsLong() || fs::exists(store()))) {
      run.folder = store() / NameOfInput(workspace);
      run.keeps_all = true;
    }
    const auto floats_of = [&](const Image& image) {
      const ImageView view = image.view();
      return std::make_shared<HostArray<float>>(
          Download(context_, Span(static_cast<const float*>(view.data),
                                  PackedBytes(view.format, view.width, view.height) / 4)));
    };
    const auto [lone_views, reused] =
        dense::EstimateDepths(context_, model_, pixels, run, [&](int view, DepthMap map) {
          const auto depths = floats_of(map.depths);
          const auto normals = floats_of(map.normals);
          fusion.Add(view, std::move(map), *depths);
          return
              [&workspace, view, depths, normals] { workspace.WriteMaps(view, *depths, *normals); };
        });
    result_.views = views() - static_cast<int>(lone_views.size());
    result_.reused_maps = reused;
    if (lone_views.empty()) return;
    result_.notices.push_back(fmt::format(
        "no other photo sees what {} does from another position, so it has no depth{}; add photos "
        "near it",
        model_.views[lone_views.front()].name,
        lone_views.size() > 1 ? fmt::format(", nor have {} more", lone_views.size() - 1) : ""));
  }

  void StageMesh(const PointCloud& cloud, const dense::PixelSource& pixels) {
    const Mesh mesh = MeshCloud(context_, cloud, {.max_triangles = options_.max_triangles});
    result_.triangles = std::ssize(mesh.triangles);
    clock_.Finish("mesh");
    if (mesh.triangles.empty()) return;
    auto mesh_file = std::async(kAside, WriteMesh, out_.Stage("mesh.ply"), std::cref(mesh));
    const TexturedMesh textured = dense::PaintMesh(context_, mesh, model_, pixels);
    clock_.Finish("texture");
    WriteGlb(out_.Stage("mesh.glb"), textured);
    mesh_file.get();
  }

  /// Also of what runs on other input left there.
  void ClearStore() const {
    std::error_code stays;
    if (options_.store == false || !fs::is_directory(fs::symlink_status(store(), stays))) return;
    const std::vector<fs::path> folders(fs::directory_iterator(store(), stays),
                                        fs::directory_iterator());
    for (const fs::path& folder : folders) {
      if (!fs::is_symlink(folder, stays)) dense::RemovePlaneFiles(folder);
    }
    if (fs::remove(store(), stays) && !fs::is_symlink(store().parent_path(), stays))
      fs::remove(store().parent_path(), stays);
  }

  std::string Report() const {
    nlohmann::ordered_json report{{"device", context_.device_name()}, {"rayweld", Version()}};
    report.update(DenseJson(result_));
    report["host_mb"] = static_cast<double>(PeakHostBytes()) / 1e6;
    report["device_mb"] = static_cast<double>(context_.peak_buffer_bytes()) / 1e6;
    return report.dump(2) + '\n';
  }

  Context& context_;
  const DenseOptions& options_;
  StageClock clock_;
  StagedFolder out_;
  fs::path stage_;
  Model model_;  ///< Of the undistorted images.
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
  return DenseJob(context, out, options).Run(model, photos);
}

}  // namespace rayweld
