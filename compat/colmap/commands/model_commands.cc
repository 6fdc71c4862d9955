// The commands that start from a model.
#include <algorithm>
#include <numeric>

#include "call.h"
#include "commands/mapper_folder.h"
#include "rayweld/bundle.h"
#include "rayweld/files.h"
#include "rayweld/model_io.h"
#include "rayweld/output_folder.h"
#include "rayweld/rig.h"
#include "rayweld/undistort.h"

namespace rayweld::stand_in {
namespace {

namespace fs = std::filesystem;

std::string UpperCase(std::string text) {
  for (char& letter : text) {
    if (letter >= 'a' && letter <= 'z') letter += 'A' - 'a';
  }
  return text;
}

/// What COLMAP's patch_match_stereo and stereo_fusion expect to find.
void StageDenseWorkspace(StagedFolder& out, const Model& model, int sources) {
  const fs::path stereo = "stereo";
  std::string patch_match;
  std::string fusion;
  for (const View& view : model.views) {
    for (const char* kind : {"depth_maps", "normal_maps", "consistency_graphs"}) {
      out.Stage(stereo / kind / view.name);
    }
    patch_match += fmt::format("{}\n__auto__, {}\n", view.name, sources);
    fusion += view.name + '\n';
  }
  WriteWholeFile(out.Stage(stereo / "patch-match.cfg"), patch_match);
  WriteWholeFile(out.Stage(stereo / "fusion.cfg"), fusion);
}

}  // namespace

void AdjustModel(Call& call) {
  Flags& flags = call.flags;
  const fs::path input = flags.RequiredPath("input_path");
  const fs::path output = flags.RequiredPath("output_path");
  BundleOptions options{
      .refine_focal_length = flags.Switch("BundleAdjustment.refine_focal_length").value_or(true),
      .refine_principal_point =
          flags.Switch("BundleAdjustment.refine_principal_point").value_or(false),
      .refine_distortion = flags.Switch("BundleAdjustment.refine_extra_params").value_or(true),
      .max_iterations = flags.Integer("BundleAdjustment.max_num_iterations").value_or(100)};
  const bool moves_views = flags.Switch("BundleAdjustment.refine_extrinsics").value_or(true);
  const bool moves_points = flags.Switch("BundleAdjustment.refine_points3D").value_or(true);
  const bool moves_mounts = flags.Switch("BundleAdjustment.refine_sensor_from_rig").value_or(true);
  Context& context = call.Start("BundleAdjustment");

  Model model = ReadModel(input);
  CheckModelFolder(output);
  if (moves_mounts && moves_views) options.refined_rig_cameras = MountedCameras(model);
  options.fixed_views.resize(moves_views ? 0 : model.views.size());
  std::iota(options.fixed_views.begin(), options.fixed_views.end(), 0);
  options.fixed_points.resize(moves_points ? 0 : model.points.size());
  std::iota(options.fixed_points.begin(), options.fixed_points.end(), 0);
  const BundleSummary summary = AdjustBundle(context, model, options);
  if (summary.termination == BundleTermination::kNonFiniteCost) {
    throw std::runtime_error(
        fmt::format("{}: a point lies in a camera's focal plane, or a value is not finite; filter "
                    "the model first",
                    input.string()));
  }
  WriteChangedModel(call, input, output, model);
  call.console.Say(fmt::format("Cost {:.6g} to {:.6g} in {} iterations on {}", summary.initial_cost,
                               summary.final_cost, summary.iterations.size(),
                               context.device_name()));
}

void UndistortImages(Call& call) {
  Flags& flags = call.flags;
  const fs::path photos = flags.RequiredPath("image_path");
  const fs::path input = flags.RequiredPath("input_path");
  const fs::path out = flags.RequiredPath("output_path");
  const std::string type = flags.Text("output_type").value_or("COLMAP");
  if (UpperCase(type) != "COLMAP") Refuse("--output_type {} is not supported; pass COLMAP", type);
  UndistortOptions options;
  if (const auto side = flags.Integer("max_image_size"); side > 0) options.max_side_px = side;
  const int sources = flags.Integer("num_patch_match_src_images").value_or(20);
  Context& context = call.Start("ImageUndistorter");

  std::error_code missing;
  if (fs::equivalent(input, out / "sparse", missing)) {
    Refuse("the new model would replace the one in {}; choose another --output_path",
           input.string());
  }
  StagedFolder staged(out, {.foreign_files = ForeignFiles::kRefuse});
  CheckUndistort(photos, staged, options);
  CheckModelFolder(staged, "sparse");
  for (const char* name : {"stereo/patch-match.cfg", "stereo/fusion.cfg"})
    staged.CheckOwnership(name);
  const Model model = UndistortPhotos(context, ReadModel(input), photos, staged, options);
  StageModel(staged, "sparse", model);
  StageDenseWorkspace(staged, model, sources);
  staged.Commit();
  for (const std::string& warning : WarnOfTrainerCaches(out)) call.Warn(warning);
  call.console.Say(
      fmt::format("Undistorted {} images on {}", model.views.size(), context.device_name()));
}

void ConvertModel(Call& call) {
  const fs::path input = call.flags.RequiredPath("input_path");
  const fs::path output = call.flags.RequiredPath("output_path");
  const std::string type = UpperCase(call.flags.RequiredPath("output_type"));
  if (type != "BIN" && type != "TXT" && type != "PLY") {
    Refuse("--output_type {} is not supported; pass BIN, TXT or PLY", type);
  }
  call.FinishFlags();
  if (type == "PLY") {
    WritePly(output, ReadModel(input));
  } else {
    CopyModel(input, output, {.format = type == "TXT" ? ModelFormat::kText : ModelFormat::kBinary});
    if (std::error_code missing; fs::equivalent(input, output, missing)) return;
    for (const std::string& warning : WarnOfTrainerCaches(output)) call.Warn(warning);
  }
}

void AnalyzeModel(Call& call) {
  const fs::path path = call.flags.RequiredPath("path");
  call.FinishFlags();
  const Model model = ReadModel(path);
  double error_sum = 0;
  for (const Point& point : model.points) error_sum += point.error_px;
  const auto per = [](double sum, std::size_t count) { return sum / std::max<double>(count, 1); };
  const std::size_t observations = model.observations.size();
  if (!model.rigs.empty())
    fmt::print("Rigs: {}\nRegistered frames: {}\n", model.rigs.size(), model.frames.size());
  fmt::print(
      "Cameras: {0}\nImages: {1}\nRegistered images: {1}\nPoints: {2}\nObservations: {3}\n"
      "Mean track length: {4:f}\nMean observations per image: {5:f}\nMean reprojection error: "
      "{6:f}px\n",
      model.cameras.size(), model.views.size(), model.points.size(), observations,
      per(observations, model.points.size()), per(observations, model.views.size()),
      per(error_sum, model.points.size()));
}

}  // namespace rayweld::stand_in
