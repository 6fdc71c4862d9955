#include "job/dense/depth_stage.h"

#include "dense/depth/depth_maps.h"
#include "dense/depth/plane_files.h"
#include "ingest/store/block_store.h"
#include "platform/input_file.h"
#include "rayweld/system.h"
#include "runtime/backend.h"

namespace rayweld {
namespace {

namespace fs = std::filesystem;

/// Over about five seconds on a card, or a minute on two cores.
bool IsLongRun(Context& context, const Model& model) {
  double pixels = 0;
  for (const View& view : model.views)
    pixels += 1.0 * model.cameras[view.camera].width * model.cameras[view.camera].height;
  return pixels > (context.device() == Device::kCpu ? 1e7 : 2e8);
}

/// A digest of all that the planes depend on.
std::string NameOfInput(Context& context, const Workspace& workspace, std::uint64_t seed) {
  const auto digest_of = [](const fs::path& path) {
    return fs::exists(path)
               ? ParseFile(path, [](const InputFile& file) { return DigestOf({file.All()}); })
               : Digest{};
  };
  const auto views = static_cast<int>(workspace.model().views.size());
  std::vector<Digest> parts(2 * views);
  context.backend().cpu().ForEach(views, [&](int view) {
    parts[2 * view] = digest_of(workspace.ImageOf(view));
    parts[2 * view + 1] = digest_of(workspace.MaskOf(view));
  });
  for (const std::string table : {"cameras", "images", "points3D"}) {
    for (const char* extension : {".bin", ".txt"})
      parts.push_back(digest_of(workspace.folder() / "sparse" / (table + extension)));
  }
  const Digest all =
      DigestOf({BytesOf(parts), Version(), context.device_name(), std::to_string(seed)});
  return fmt::format("{:016x}{:016x}", all[0], all[1]);
}

}  // namespace

HostArray<float> FloatsOf(Context& context, const Image& image) {
  const ImageView view = image.view();
  return Download(context, Span(static_cast<const float*>(view.data),
                                PackedBytes(view.format, view.width, view.height) / 4));
}

void DepthStage::Run(Context& context, DenseResult& result) const {
  const Model& model = images.model();
  dense::DepthRun run{.seed = seed};
  if (store.value_or(IsLongRun(context, model) || fs::exists(out / "store/depth"))) {
    run.folder = out / "store/depth" / NameOfInput(context, images, seed);
    run.keeps_all = true;
  }
  const auto [lone_views, reused, is_clipped] =
      dense::EstimateDepths(context, model, images.pixels(), run, [&](int view, DepthMap map) {
        const auto depths = std::make_shared<HostArray<float>>(FloatsOf(context, map.depths));
        const auto normals = std::make_shared<HostArray<float>>(FloatsOf(context, map.normals));
        if (fusion != nullptr) fusion->Add(view, std::move(map), *depths);
        return [this, view, depths, normals] {
          maps.WriteMaps(view, *depths, *normals);
          if (also) also(view, *depths);
        };
      });
  result.views = static_cast<int>(model.views.size() - lone_views.size());
  result.reused_maps = reused;
  if (is_clipped) {
    result.notices.emplace_back(
        "the photos go round one object, so what lies outside its sparse points was left out; if "
        "a plain part is cut off, or the backdrop clings to its edges, pass --masks");
  }
  if (lone_views.empty()) return;
  result.notices.push_back(fmt::format(
      "no other photo sees what {} does from another position, so it has no depth{}; add photos "
      "near it",
      model.views[lone_views.front()].name,
      lone_views.size() > 1 ? fmt::format(", nor have {} more", lone_views.size() - 1) : ""));
}

void DepthStage::ClearStore() const {
  const fs::path folder = out / "store/depth";
  std::error_code stays;
  if (store == false || !fs::is_directory(fs::symlink_status(folder, stays))) return;
  const std::vector<fs::path> runs(fs::directory_iterator(folder, stays), fs::directory_iterator());
  for (const fs::path& run : runs) {
    if (!fs::is_symlink(run, stays)) dense::RemovePlaneFiles(run);
  }
  if (fs::remove(folder, stays) && !fs::is_symlink(out / "store", stays))
    fs::remove(out / "store", stays);
}

}  // namespace rayweld
