#include <algorithm>

#include "call.h"
#include "rayweld/densify.h"
#include "rayweld/files.h"
#include "rayweld/mesh.h"

namespace rayweld::stand_in {
namespace {

namespace fs = std::filesystem;

fs::path TakeWorkspace(Flags& flags) {
  flags.Choice("workspace_format", {"colmap"});
  return flags.RequiredPath("workspace_path");
}

void MeshFile(Call& call, const fs::path& input, const std::string& group) {
  const fs::path output = call.flags.RequiredPath("output_path");
  Context& context = call.Start(group);
  std::error_code missing;
  if (fs::equivalent(input, output, missing))
    Refuse("the mesh would replace {}; choose another --output_path", input.string());
  CheckOutputFile(output);
  const Mesh mesh = MeshCloud(context, ReadCloud(input));
  if (mesh.triangles.empty())
    throw std::runtime_error(input.string() + ": its points form no surface; pass a dense cloud");
  WriteMesh(output, mesh);
  call.console.Say(fmt::format("Wrote {} triangles", mesh.triangles.size()));
}

/// Runs other commands, with the flags that choose the device.
class Script {
 public:
  explicit Script(Call& call)
      : seed_(std::to_string(call.seed)), device_(call.flags.Text("device").value_or("auto")) {
    for (const char* name : {"use_gpu", "gpu_index", "num_threads"}) {
      if (const auto value = call.flags.Text(name))
        grouped_.push_back(fmt::format("{}={}", name, *value));
    }
  }

  void Run(void (*command)(Call&), std::string_view group, std::vector<std::string> words) const {
    words.insert(words.end(), {"--random_seed", seed_, "--device", device_});
    for (const std::string& flag : grouped_) words.push_back(fmt::format("--{}.{}", group, flag));
    std::vector<char*> pointers(words.size());
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    Call call(pointers);
    command(call);
    call.console.ClearBar();
  }

 private:
  std::string seed_;
  std::string device_;
  std::vector<std::string> grouped_;
};

}  // namespace

void EstimateStereo(Call& call) {
  const fs::path workspace = TakeWorkspace(call.flags);
  const WorkspaceOptions options{call.flags.Switch("PatchMatchStereo.geom_consistency") == false,
                                 call.seed};
  Context& context = call.Start("PatchMatchStereo");
  const DenseResult result = EstimateWorkspaceDepths(context, workspace, options);
  for (const std::string& notice : result.notices) call.Warn(notice);
  call.console.Say(fmt::format("Wrote {} depth maps on {}", result.views, context.device_name()));
}

void FuseStereo(Call& call) {
  const fs::path workspace = TakeWorkspace(call.flags);
  const fs::path output = call.flags.RequiredPath("output_path");
  call.flags.Choice("output_type", {"ply"});
  const bool is_photometric =
      call.flags.Choice("input_type", {"geometric", "photometric"}) == "photometric";
  Context& context = call.Start("StereoFusion");
  CheckOutputFile(output);
  const PointCloud cloud = FuseWorkspace(context, workspace, {is_photometric});
  WriteCloud(output, cloud);
  call.console.Say(fmt::format("Number of fused points: {}", cloud.points.size()));
}

void MeshByPoisson(Call& call) {
  MeshFile(call, call.flags.RequiredPath("input_path"), "PoissonMeshing");
}

void MeshByDelaunay(Call& call) {
  call.flags.Choice("input_type", {"dense"});
  MeshFile(call, call.flags.RequiredPath("input_path") / "fused.ply", "DelaunayMeshing");
}

void ReconstructAutomatically(Call& call) {
  Flags& flags = call.flags;
  const fs::path workspace = flags.RequiredPath("workspace_path");
  const std::string photos = flags.RequiredPath("image_path");
  const std::string database = workspace / "database.db";
  const std::string type = flags.Choice("data_type", {"individual", "video", "internet"});
  const std::string quality = flags.Choice("quality", {"high", "low", "medium", "extreme"});
  const std::string mesher = flags.Choice("mesher", {"poisson", "delaunay"});
  const bool is_sparse = flags.Switch("sparse").value_or(true);
  const bool is_dense = flags.Switch("dense").value_or(true);
  flags.Text("vocab_tree_path");
  std::vector<std::string> extraction{"--database_path", database, "--image_path", photos};
  for (const std::string name : {"mask_path", "camera_model", "camera_params", "single_camera",
                                 "single_camera_per_folder"}) {
    if (const auto value = flags.Text(name))
      extraction.push_back(fmt::format("--ImageReader.{}={}", name, *value));
  }
  const Script script(call);
  call.FinishFlags();

  PrepareOutputFolder(workspace);
  if (is_sparse) {
    script.Run(ExtractFeatures, "SiftExtraction", extraction);
    script.Run(type == "video" ? MatchSequentially : MatchByRetrieval, "SiftMatching",
               {"--database_path", database});
    script.Run(Map, "Mapper",
               {"--database_path", database, "--image_path", photos, "--output_path",
                workspace / "sparse"});
  }
  if (is_dense && !fs::exists(workspace / "sparse/0"))
    Refuse("{} has no sparse/0; pass --sparse 1", workspace.string());
  // COLMAP's sizes.
  const char* side = quality == "low"      ? "1000"
                     : quality == "medium" ? "1600"
                     : quality == "high"   ? "2400"
                                           : "-1";
  for (int i = 0; is_dense && fs::exists(workspace / "sparse" / std::to_string(i)); ++i) {
    const fs::path dense = workspace / "dense" / std::to_string(i);
    script.Run(UndistortImages, "ImageUndistorter",
               {"--image_path", photos, "--input_path", workspace / "sparse" / std::to_string(i),
                "--output_path", dense, "--max_image_size", side});
    script.Run(EstimateStereo, "PatchMatchStereo", {"--workspace_path", dense});
    script.Run(FuseStereo, "StereoFusion",
               {"--workspace_path", dense, "--output_path", dense / "fused.ply"});
    script.Run(MeshByPoisson, "PoissonMeshing",
               {"--input_path", dense / "fused.ply", "--output_path",
                dense / ("meshed-" + mesher + ".ply")});
  }
}

}  // namespace rayweld::stand_in
