#include "rayweld/photos.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "pipeline/photo_features.h"
#include "pipeline/photo_notes.h"
#include "rayweld/image_io.h"
#include "rayweld/retrieval.h"
#include "runtime/require.h"
#include "sfm/stage_clock.h"

namespace rayweld {
namespace {

/// Each point gets the mean colour of its keypoints.
void Paint(const std::vector<Colour>& colours, int capacity, Model& model) {
  for (std::size_t point = 0; point < model.points.size(); ++point) {
    std::array<std::size_t, 3> sum{};
    for (const auto [view, feature] : model.track(point)) {
      const Colour& colour = colours[std::size_t{model.views[view].id - 1} * capacity + feature];
      for (int channel = 0; channel < 3; ++channel) sum[channel] += colour[channel];
    }
    const std::size_t count = model.track(point).size();
    for (int channel = 0; channel < 3; ++channel) {
      model.points[point].colour[channel] =
          static_cast<std::uint8_t>((sum[channel] + count / 2) / count);
    }
  }
}

/// The reason that most photos were left out for, by the words before its colon.
std::string CommonestReason(const std::vector<LeftOut>& photos) {
  const auto kind = [](const LeftOut& photo) {
    return std::string_view(photo.reason).substr(0, photo.reason.find(':'));
  };
  std::map<std::string_view, int> counts;
  for (const LeftOut& photo : photos) ++counts[kind(photo)];
  const LeftOut& typical = *std::ranges::max_element(
      photos, {}, [&](const LeftOut& photo) { return counts[kind(photo)]; });
  return fmt::format("{} of them, such as {}, for this reason: {}", counts[kind(typical)],
                     typical.name, typical.reason);
}

std::optional<std::string> Verdict(const std::filesystem::path& folder,
                                   const PhotoReconstruction& result) {
  const int placed = result.images - static_cast<int>(result.unregistered.size());
  if (result.images == 1) {
    return fmt::format(
        "{} holds only one readable photo; take several overlapping ones, from "
        "different places",
        folder.string());
  }
  if (placed == 0) {
    return fmt::format("none of the {} photos in {} could be placed; {}", result.images,
                       folder.string(), CommonestReason(result.unregistered));
  }
  if (2 * placed < result.images) {
    return fmt::format("{} of the {} photos in {} could not be placed; {}",
                       result.unregistered.size(), result.images, folder.string(),
                       CommonestReason(result.unregistered));
  }
  return std::nullopt;
}

}  // namespace

PhotoReconstruction ReconstructPhotos(Context& context, const std::filesystem::path& folder,
                                      const PhotoOptions& options) {
  Require(options.max_features > 0, "max_features is {}; pass 1 or more", options.max_features);
  StageClock clock;
  const std::vector<std::string> names = ListPhotos(folder);
  if (names.empty()) {
    Fail(ErrorKind::kUnreadableInput,
         "{}: the folder holds no photos; pass one with image files, such as JPEG or HEIC",
         folder.string());
  }
  PhotoFeatures photos = ExtractPhotoFeatures(context, folder, names, options);
  if (photos.capture.images.empty()) {
    Fail(ErrorKind::kUnreadableInput, "{}: none of its {} files can be read; {} is {}",
         folder.string(), names.size(), photos.skipped.front().name, photos.skipped.front().reason);
  }
  const std::vector<Colour> colours = ToHost(context, photos.colours);
  clock.Finish("extract");

  constexpr int kMaxExhaustive = 100;
  const int images = photos.features.image_count();
  const std::vector<ImagePair> pairs =
      images <= kMaxExhaustive ? ExhaustivePairs(images) : RetrievePairs(context, photos.features);
  clock.Finish("pairs");
  const MatchSet matches = MatchPairs(context, photos.features, pairs);
  context.Synchronize();
  photos.features.descriptors = {};
  clock.Finish("match");

  Mapping mapping =
      Reconstruct(context, photos.capture, photos.features, matches, {.seed = options.seed});
  for (Model& model : mapping.models) Paint(colours, photos.features.capacity, model);
  for (Model& model : mapping.models) RestoreMirrors(photos.notes, model);

  PhotoReconstruction result{.models = std::move(mapping.models),
                             .images = photos.features.image_count(),
                             .skipped = std::move(photos.skipped),
                             .unregistered = std::move(mapping.unregistered),
                             .seconds = clock.times(),
                             .photos = std::move(photos.notes),
                             .links = std::move(mapping.links)};
  result.seconds.insert(result.seconds.end(), mapping.seconds.begin(), mapping.seconds.end());
  result.failure = Verdict(folder, result);
  return result;
}

}  // namespace rayweld
