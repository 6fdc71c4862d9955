#include "rayweld/mapper.h"

#include <algorithm>
#include <set>

#include "call.h"
#include "commands/mapper_folder.h"
#include "commands/prior_alignment.h"
#include "database/database.h"
#include "database/load.h"
#include "database/rigs.h"
#include "rayweld/extraction.h"
#include "rayweld/files.h"
#include "rayweld/model_io.h"
#include "rayweld/output_folder.h"

namespace rayweld::stand_in {
namespace {

namespace fs = std::filesystem;

void TakeDatabaseIds(const Database& database, const std::vector<ImageRow>& images, Model& model) {
  for (View& view : model.views) {
    const ImageRow& image = images[view.id - 1];
    model.cameras[view.camera].id = image.camera_id;
    view.id = image.id;
  }
  // The mapper may have split a camera.
  std::uint32_t last = std::ranges::max(images, {}, &ImageRow::camera_id).camera_id;
  std::set<std::uint32_t> taken;
  for (Camera& camera : model.cameras) {
    if (!taken.insert(camera.id).second) camera.id = ++last;
  }
  auto rig_ids = ReadRigIds(database.sqlite());
  for (Rig& rig : model.rigs) rig.id = rig_ids[model.cameras[rig.cameras.front().camera].id];
}

void MapDatabase(Call& call, std::optional<PriorAlignment> priors) {
  Flags& flags = call.flags;
  const fs::path database_path = flags.RequiredPath("database_path");
  const fs::path photos = flags.RequiredPath("image_path");
  const fs::path out = flags.RequiredPath("output_path");
  const auto listed = flags.Lines("image_list_path");
  const int min_matches = flags.Integer("Mapper.min_num_matches").value_or(15);
  const int min_size = flags.Integer("Mapper.min_model_size").value_or(3);
  int max_models = flags.Integer("Mapper.max_num_models").value_or(50);
  if (flags.Switch("Mapper.multiple_models") == false) max_models = 1;
  const bool paints = flags.Switch("Mapper.extract_colors").value_or(true);
  const MapperOptions options{
      .seed = call.seed,
      .refine_principal_point = flags.Switch("Mapper.ba_refine_principal_point").value_or(true),
      .refine_focal_length = flags.Switch("Mapper.ba_refine_focal_length").value_or(true),
      .refine_distortion = flags.Switch("Mapper.ba_refine_extra_params").value_or(true)};
  Context& context = call.Start("Mapper");

  const Database database(database_path, Sqlite::Mode::kExisting);
  if (priors) priors->Load(database);
  StagedFolder staged(out, {.foreign_files = ForeignFiles::kRefuse});
  std::vector<ImageRow> images = database.Images();
  RetireModels(staged, images);
  if (listed) {
    const std::set<std::string> names(listed->begin(), listed->end());
    std::erase_if(images, [&](const ImageRow& image) { return !names.contains(image.name); });
  }
  const Capture capture = DescribeCapture(database, images);
  const MatchSet matches = LoadMatches(context, database, images, min_matches);
  const FeatureSet features = LoadFeatures(context, database, images, Descriptors::kOptional);
  Mapping mapping = Reconstruct(context, capture, features, matches, options);
  for (const auto& [name, reason] : mapping.unregistered) {
    call.console.Say(fmt::format("Could not place {}: {}", name, reason));
  }
  for (const Warning& warning : mapping.warnings) call.Warn(warning.message);
  if (mapping.models.empty())
    throw std::runtime_error("no image could be placed; see the reasons above");

  std::vector<std::string> summaries;
  for (int index = 0; Model& model : mapping.models) {
    if (index > 0 && (index >= max_models || std::ssize(model.views) < min_size)) break;
    TakeDatabaseIds(database, images, model);
    if (priors && !priors->Apply(call, context, options, model) && index == 0) {
      throw std::runtime_error(
          "the positions do not place the model; see why above, or use `mapper`");
    }
    if (paints) {
      for (const auto& [name, reason] : PaintPoints(context, photos, model)) {
        call.Warn(fmt::format("no colours from {}: {}", (photos / name).string(), reason));
      }
    }
    const std::string name = std::to_string(index++);
    StageModel(staged, name, model);
    summaries.push_back(fmt::format("{}: {} of {} images, {} points, on {}", (out / name).string(),
                                    model.views.size(), images.size(), model.points.size(),
                                    context.device_name()));
  }
  staged.Commit();
  for (const std::string& summary : summaries) call.console.Say(summary);
  for (const std::string& warning : WarnOfTrainerCaches(out)) call.Warn(warning);
}

}  // namespace

void Map(Call& call) { MapDatabase(call, std::nullopt); }

void MapWithPriors(Call& call) { MapDatabase(call, PriorAlignment(call.flags)); }

void CalibrateFocalLengths(Call& call) {
  const fs::path database_path = call.flags.RequiredPath("database_path");
  Context& context = call.Start("ViewGraphCalibrator");

  Database database(database_path, Sqlite::Mode::kExisting);
  const std::vector<ImageRow> images = database.Images();
  const MatchSet matches = LoadMatches(context, database, images, 1);
  const FeatureSet features = LoadFeatures(context, database, images, Descriptors::kOptional);
  int changed = 0;
  for (const Camera& camera : CalibrateViewGraph(context, DescribeCapture(database, images),
                                                 features, matches, {.seed = call.seed})) {
    if (camera.has_focal_prior) continue;
    database.SetCamera(camera);
    ++changed;
  }
  database.Commit();
  call.console.Say(fmt::format("Estimated the focal lengths of {} cameras without a prior, on {}",
                               changed, context.device_name()));
}

}  // namespace rayweld::stand_in
