#include "dense/depth/depth_maps.h"
#include "job/dense/densify.h"
#include "job/dense/depth_stage.h"
#include "platform/input_file.h"
#include "platform/output/hidden_names.h"
#include "platform/ownership/written_list.h"
#include "rayweld/model_io.h"
#include "runtime/stage_clock.h"

namespace rayweld {
namespace {

Model ReadWorkspaceModel(const std::filesystem::path& workspace) {
  Model model = ReadModel(workspace / "sparse");
  for (const View& view : model.views) {
    if (!StaysInside(view.name))
      Refuse("{}: the name {} leads out of it; undistort the photos again", workspace.string(),
             view.name);
  }
  dense::ViewpointsOf(model);
  dense::RequireBaseline(model);
  return model;
}

}  // namespace

DenseResult EstimateWorkspaceDepths(Context& context, const std::filesystem::path& workspace,
                                    const WorkspaceOptions& options) {
  StageClock clock;
  const Model model = ReadWorkspaceModel(workspace);
  StagedFolder out(workspace, {.foreign_files = ForeignFiles::kRefuse, .sync_new_files = false});
  const Workspace images(workspace, model);
  const Workspace maps(workspace / kStageName, model, options.is_photometric);
  maps.StageMaps(out);
  const DepthStage stage{images, maps, workspace, options.seed};
  DenseResult result;
  stage.Run(context, result);
  out.Commit();
  stage.ClearStore();
  clock.Finish("depth");
  result.seconds = clock.times();
  result.report_json = DenseReport(context, result);
  return result;
}

PointCloud FuseWorkspace(Context& context, const std::filesystem::path& workspace,
                         const WorkspaceOptions& options) {
  const Model model = ReadWorkspaceModel(workspace);
  const Workspace files(workspace, model, options.is_photometric);
  const auto read = [&](int view) { return files.ReadMaps(context, view); };
  dense::Fusion fusion(context, model, dense::CacheBudget(context) / 2);
  for (int view = 0; view < std::ssize(model.views); ++view) {
    DepthMap map = read(view)();
    const HostArray<float> depths = FloatsOf(context, map.depths);
    fusion.Add(view, std::move(map), depths);
  }
  return std::move(fusion).Fuse(files.pixels(), read);
}

}  // namespace rayweld
