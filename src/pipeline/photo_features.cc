#include "pipeline/photo_features.h"

#include <tbb/parallel_pipeline.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "pipeline/photo_notes.h"
#include "rayweld/error.h"
#include "rayweld/image_io.h"
#include "rayweld/image_ops.h"
#include "rayweld/sift.h"
#include "runtime/memory.h"
#include "runtime/run.h"

namespace rayweld {
namespace {

/// Features are searched at up to this many pixels on the longer side: small photos are enlarged
/// twofold, and large ones are shrunk.
constexpr int kMaxEnlargedSide = 4000;
constexpr int kMaxSide = 3200;

struct Decoded {
  std::string name;
  std::optional<Photo> photo;
  std::string error;
  PhotoNote note;
};

Decoded Decode(const std::filesystem::path& folder, const std::string& name, std::size_t count) {
  try {
    Photo photo = ReadPhoto(folder / name);
    PhotoNote note = TakeNote(name, photo, count);
    Unmirror(photo.image, photo.metadata.orientation);
    return {.name = name, .photo = std::move(photo), .note = std::move(note)};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUnreadableInput) throw;
    std::string cause = error.what();
    const std::string prefix = (folder / name).string() + ": ";
    if (cause.starts_with(prefix)) cause.erase(0, prefix.size());
    return {.name = name, .error = "unreadable: " + cause};
  }
}

/// How many photos may be decoded ahead. A JPEG unpacks to about 16 times its size.
std::size_t PhotosInFlight(const std::filesystem::path& folder,
                           std::span<const std::string> names) {
  constexpr std::uintmax_t kBudgetBytes = 700'000'000;
  constexpr std::uintmax_t kExpansion = 16;
  std::uintmax_t largest = 1;
  for (const std::string& name : names) {
    std::error_code error;
    const std::uintmax_t bytes = std::filesystem::file_size(folder / name, error);
    if (!error) largest = std::max(largest, bytes);
  }
  return std::clamp<std::uintmax_t>(kBudgetBytes / kExpansion / largest, 2, 64);
}

/// Takes decoded photos in order. It touches the device only when the first one arrives.
class Collector {
 public:
  Collector(Context& context, int files, const PhotoOptions& options)
      : context_(context), files_(files), options_(options) {}

  void Add(const Decoded& decoded) {
    if (decoded.photo) {
      Extract(decoded.photo->image, static_cast<int>(result_.capture.images.size()));
      result_.capture.images.push_back({.name = decoded.name, .camera = CameraOf(*decoded.photo)});
      result_.notes.push_back(decoded.note);
    } else {
      result_.skipped.push_back({.name = decoded.name, .reason = decoded.error});
    }
    context_.backend().Report(
        {.stage = "extract",
         .done = std::ssize(result_.capture.images) + std::ssize(result_.skipped),
         .total = files_});
  }

  PhotoFeatures Finish() && {
    const std::int64_t images = std::ssize(result_.capture.images);
    if (images > 0 && images < files_) {
      Buffer<int> counts(context_, images);
      Copy(context_, result_.features.counts.span().subspan(0, images), counts.span());
      result_.features.counts = std::move(counts);
    }
    return std::move(result_);
  }

 private:
  /// Photos share intrinsics if they agree in make, model, size and focal length.
  int CameraOf(const Photo& photo) {
    constexpr double kGuessedFocal = 1.2;  // Times the longer side.
    const HostImage& image = photo.image;
    const PhotoMetadata& metadata = photo.metadata;
    std::vector<Camera>& cameras = result_.capture.cameras;
    const auto [entry, is_new] = cameras_.try_emplace(
        {metadata.make, metadata.model, image.width, image.height, metadata.focal_px},
        static_cast<int>(cameras.size()));
    if (is_new) {
      cameras.push_back(CentredCamera(
          options_.lens, image.width, image.height,
          metadata.focal_px.value_or(kGuessedFocal * std::max(image.width, image.height))));
      cameras.back().has_focal_prior = metadata.focal_px.has_value();
    }
    return entry->second;
  }

  void Extract(const HostImage& photo, int slot) {
    const int capacity = options_.max_features;
    const int side = std::max(photo.width, photo.height);
    const SiftOptions sift{.max_features = capacity, .enlarge = 2 * side <= kMaxEnlargedSide};
    if (!extractor_) {
      extractor_.emplace(context_, sift);
      result_.features = AllocateFeatures(context_, files_, capacity);
      result_.colours = Zeros<Colour>(context_, result_.features.keypoints.size());
    }
    extractor_->set_options(sift);

    Image searched = ToDevice(context_, photo.view());
    if (side > kMaxSide) {
      const auto shrunk = [&](std::int64_t length) {
        return static_cast<int>(std::max<std::int64_t>(1, (length * kMaxSide + side / 2) / side));
      };
      searched = ResizeImage(context_, searched.view(), shrunk(photo.width), shrunk(photo.height));
    }
    extractor_->Extract(searched.view(), result_.features, slot);
    const std::int64_t first = std::int64_t{slot} * capacity;
    Run(context_,
        FinishKeypoints{.searched = searched.view(),
                        .photo_width = photo.width,
                        .photo_height = photo.height,
                        .count = result_.features.counts.span().subspan(slot, 1),
                        .keypoints = result_.features.keypoints.span().subspan(first, capacity),
                        .colours = result_.colours.span().subspan(first, capacity)});
  }

  using CameraKey = std::tuple<std::string, std::string, int, int, std::optional<double>>;

  Context& context_;
  int files_;
  PhotoOptions options_;
  std::optional<SiftExtractor> extractor_;
  std::map<CameraKey, int> cameras_;
  PhotoFeatures result_;
};

}  // namespace

PhotoFeatures ExtractPhotoFeatures(Context& context, const std::filesystem::path& folder,
                                   std::span<const std::string> names,
                                   const PhotoOptions& options) {
  Collector collector(context, static_cast<int>(names.size()), options);
  std::size_t next = 0;
  const auto list = [&](tbb::flow_control& control) {
    if (next == names.size()) control.stop();
    return next++;
  };
  const auto decode = [&](std::size_t index) { return Decode(folder, names[index], names.size()); };
  const auto collect = [&](const Decoded& decoded) { collector.Add(decoded); };
  context.backend().cpu().Execute([&] {
    tbb::parallel_pipeline(
        PhotosInFlight(folder, names),
        tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, list) &
            tbb::make_filter<std::size_t, Decoded>(tbb::filter_mode::parallel, decode) &
            tbb::make_filter<Decoded, void>(tbb::filter_mode::serial_in_order, collect));
  });
  return std::move(collector).Finish();
}

}  // namespace rayweld
