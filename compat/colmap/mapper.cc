#include "rayweld/mapper.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "call.h"
#include "database.h"
#include "load.h"
#include "rayweld/bundle.h"
#include "rayweld/files.h"
#include "rayweld/image_io.h"
#include "rayweld/model_io.h"
#include "read_ahead.h"

namespace rayweld::stand_in {
namespace {

namespace fs = std::filesystem;

Capture DescribeCapture(const Database& database, const std::vector<ImageRow>& images) {
  const auto cameras = database.Cameras();
  Capture capture;
  std::map<std::uint32_t, int> indices;
  for (const ImageRow& image : images) {
    const auto [entry, is_new] = indices.try_emplace(image.camera_id, capture.cameras.size());
    if (is_new) capture.cameras.push_back(cameras.at(image.camera_id));
    capture.images.push_back({.name = image.name, .camera = entry->second});
  }
  return capture;
}

MatchSet LoadMatches(Context& context, const Database& database,
                     const std::vector<ImageRow>& images, int min_matches) {
  MatchSet set;
  std::vector<int> offsets{0};
  std::vector<Match> matches;
  for (const auto& [pair, inliers] : database.Inliers(images)) {
    if (std::ssize(inliers) < min_matches) continue;
    matches.insert(matches.end(), inliers.begin(), inliers.end());
    offsets.push_back(static_cast<int>(matches.size()));
    set.pairs.push_back(pair);
  }
  if (set.pairs.empty()) {
    throw std::runtime_error(
        "the database holds no verified pairs; run a matcher first, on photos that overlap");
  }
  set.offsets = ToDevice(context, offsets);
  set.matches = ToDevice(context, matches);
  return set;
}

/// Puts the parameters that the flags hold fixed back to the database's, and fits the rest to them.
void RestoreFixed(Context& context, const Capture& capture, const BundleOptions& options,
                  Model& model) {
  if (options.refine_focal_length && options.refine_principal_point && options.refine_distortion)
    return;
  for (const View& view : model.views) {
    const Camera& given = capture.cameras[capture.images[view.id - 1].camera];
    const int cx = Describe(given.lens).focal_count;
    for (int i = 0; i < kMaxLensParameters; ++i) {
      const bool is_free =
          i < cx ? options.refine_focal_length
                 : (i < cx + 2 ? options.refine_principal_point : options.refine_distortion);
      if (!is_free) model.cameras[view.camera].parameters[i] = given.parameters[i];
    }
  }
  AdjustBundle(context, model, options);
}

void TakeDatabaseIds(const std::vector<ImageRow>& images, Model& model) {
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
}

/// Each point gets the mean colour of its features.
void Paint(Call& call, int threads, const fs::path& folder, Model& model) {
  using Colours = std::vector<std::array<std::uint8_t, 3>>;
  const auto sample = [&](std::size_t index) {
    const View& view = model.views[index];
    const Photo photo = ReadPhoto(folder / view.name);
    const ImageView image = photo.image.view();
    const int channels = BytesPerPixel(image.format);
    const auto nearest = [](double at, int size) {
      return std::lround(std::clamp(at, 0.0, size - 1.0));
    };
    Colours colours;
    for (const auto& [x, y] : view.pixels) {
      const std::uint8_t* pixel =
          image.row(nearest(y, image.height)) + channels * nearest(x, image.width);
      colours.push_back({pixel[0], pixel[1 % channels], pixel[2 % channels]});
    }
    return colours;
  };
  std::vector<Colours> colours(model.views.size());
  ReadAhead(colours.size(), threads, sample, [&](std::size_t index, std::future<Colours>& result) {
    try {
      colours[index] = result.get();
    } catch (const Error& error) {
      call.console.Say(fmt::format("warning: no colours from {}", error.what()));
    }
  });
  for (std::size_t p = 0; p < model.points.size(); ++p) {
    std::array<int, 3> sum{};
    int count = 0;
    for (const auto [view, feature] : model.track(p)) {
      if (colours[view].empty()) continue;
      for (int c = 0; c < 3; ++c) sum[c] += colours[view][feature][c];
      ++count;
    }
    for (int c = 0; c < 3 && count > 0; ++c)
      model.points[p].colour[c] = (sum[c] + count / 2) / count;
  }
}

}  // namespace

void Map(Call& call) {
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
  const BundleOptions intrinsics{
      .loss = Loss::kHuber,
      .refine_focal_length = flags.Switch("Mapper.ba_refine_focal_length").value_or(true),
      .refine_principal_point = flags.Switch("Mapper.ba_refine_principal_point").value_or(true),
      .refine_distortion = flags.Switch("Mapper.ba_refine_extra_params").value_or(true)};
  Context& context = call.Start("Mapper");

  const Database database(database_path, Sqlite::Mode::kExisting);
  const FolderLock lock(out);
  std::vector<ImageRow> images = database.Images();
  if (listed) {
    const std::set<std::string> names(listed->begin(), listed->end());
    std::erase_if(images, [&](const ImageRow& image) { return !names.contains(image.name); });
  }
  const Capture capture = DescribeCapture(database, images);
  const MatchSet matches = LoadMatches(context, database, images, min_matches);
  const FeatureSet features = LoadFeatures(context, database, images, Descriptors::kOptional);
  Mapping mapping =
      Reconstruct(context, capture, features, matches,
                  {.seed = call.seed, .refine_principal_point = intrinsics.refine_principal_point});
  for (const auto& [name, reason] : mapping.unregistered) {
    call.console.Say(fmt::format("Could not place {}: {}", name, reason));
  }
  if (mapping.models.empty())
    throw std::runtime_error("no image could be placed; see the reasons above");

  for (int index = 0; Model& model : mapping.models) {
    if (index > 0 && (index >= max_models || std::ssize(model.views) < min_size)) break;
    RestoreFixed(context, capture, intrinsics, model);
    TakeDatabaseIds(images, model);
    if (paints) Paint(call, context.threads(), photos, model);
    const fs::path folder = out / std::to_string(index++);
    WriteModel(folder, model);
    call.console.Say(fmt::format("{}: {} of {} images, {} points, on {}", folder.string(),
                                 model.views.size(), images.size(), model.points.size(),
                                 context.device_name()));
  }
}

}  // namespace rayweld::stand_in
