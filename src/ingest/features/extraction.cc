#include "ingest/features/extraction.h"

#include <algorithm>
#include <utility>

#include "codecs/masks.h"
#include "ingest/features/photo_loading.h"
#include "ingest/panoramas/recognition.h"
#include "ingest/panoramas/sphere_search.h"
#include "platform/input_file.h"
#include "rayweld/image_ops.h"
#include "runtime/backend.h"
#include "runtime/ordered_pipeline.h"

namespace rayweld {
namespace {

namespace fs = std::filesystem;

struct Input {
  ExtractedPhoto result;
  HostImage grey;
  std::optional<HostImage> mask;
};

Input Read(const fs::path& folder, const std::string& name, const ExtractionOptions& options) {
  Input input{.result = {.name = name}};
  try {
    Photo photo = ReadPhoto(folder / name, {.colours = Colours::kGrey});
    input.mask = ReadMasks(photo, options.masks ? FindMask(*options.masks, name) : std::nullopt,
                           options.camera_mask);
    RecognisePanorama(options.panoramas, photo);
    input.grey = std::move(photo.image);
    input.result.width = input.grey.width;
    input.result.height = input.grey.height;
    input.result.metadata = std::move(photo.metadata);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUnreadableInput) throw;
    input.result.error = error;
  }
  return input;
}

/// It touches the device only when the first photo arrives.
class Searcher {
 public:
  Searcher(Context& context, const ExtractionOptions& options)
      : context_(context), options_(options), sphere_(context) {}

  ExtractedPhoto Extract(const fs::path& file, Input input) {
    if (!extractor_) {
      extractor_.emplace(context_, options_.sift);
      slot_ = AllocateFeatures(context_, 1, options_.sift.max_features);
    }
    try {
      input.result.features = Search(input);
      input.result.capped = ToHost(context_, slot_.capped).front() != 0;
      return std::move(input.result);
    } catch (const Error& error) {
      // The options have passed, so a wrong argument is an image that is too large.
      if (error.kind() != ErrorKind::kInvalidArgument) {
        throw Error(error.kind(), file.string(), error.what());
      }
      return {.name = input.result.name,
              .error = Error(ErrorKind::kUnreadableInput, file.string(), error.what())};
    }
  }

 private:
  HostFeatures Search(const Input& input) {
    const ImageView full = input.grey.view();
    const int full_side = std::max(full.width, full.height);
    const int side =
        std::clamp(full_side >> options_.halvings, 1, options_.max_side_px.value_or(full_side));
    if (side == full_side) {
      return Search(full, input.mask ? std::optional(input.mask->view()) : std::nullopt,
                    input.result.metadata);
    }
    const auto shrunk = [&](std::int64_t length) {
      return std::max<int>(1, length * side / full_side);
    };
    const int width = shrunk(full.width);
    const int height = shrunk(full.height);
    const Image small = ResizeImage(context_, full, width, height);
    const Image mask =
        input.mask ? ResizeImage(context_, input.mask->view(), width, height) : Image();
    HostFeatures features =
        Search(small.view(), input.mask ? std::optional(mask.view()) : std::nullopt,
               input.result.metadata);
    const float zoom_x = static_cast<float>(full.width) / static_cast<float>(width);
    const float zoom_y = static_cast<float>(full.height) / static_cast<float>(height);
    for (Keypoint& keypoint : features.keypoints) {
      keypoint.x = (keypoint.x + 0.5F) * zoom_x - 0.5F;
      keypoint.y = (keypoint.y + 0.5F) * zoom_y - 0.5F;
      keypoint.scale *= zoom_x;
    }
    return features;
  }

  HostFeatures Search(const ImageView& image, const std::optional<ImageView>& mask,
                      const PhotoMetadata& metadata) {
    SiftOptions sift = options_.sift;
    sift.enlarge = Enlarges(options_, image.width, image.height);
    const auto extract = [&] {
      extractor_->set_options(sift);
      if (metadata.is_panorama) {
        sphere_.Extract(*extractor_, image, slot_, 0, mask);
      } else {
        extractor_->Extract(image, slot_, 0, mask);
      }
      return ToHost(context_, slot_.counts).front();
    };
    int count = extract();
    if (options_.fills_up && count < sift.max_features) {
      sift.threshold = 0;
      count = extract();
    }
    return {ToHost(context_, slot_.keypoints.span().subspan(0, count)),
            ToHost(context_, slot_.descriptors.span().subspan(0, count))};
  }

  Context& context_;
  const ExtractionOptions& options_;
  std::optional<SiftExtractor> extractor_;
  SphereSearch sphere_;
  FeatureSet slot_;
};

void Validate(const ExtractionOptions& options) {
  Require(options.halvings >= 0 && options.halvings <= 16, "halvings is {}; pass 0 to 16",
          options.halvings);
  Require(options.max_side_px.value_or(1) > 0, "max_side_px is {}; pass 1 or more",
          options.max_side_px.value_or(1));
  if (std::error_code missing; options.masks && !fs::is_directory(*options.masks, missing)) {
    Refuse("{} is not a folder of masks; check the path", options.masks->string());
  }
  if (options.camera_mask)
    ReadPhoto(*options.camera_mask);  // If it is broken, no photo is to blame.
}

}  // namespace

bool Enlarges(const ExtractionOptions& options, int width, int height) {
  return options.enlarge.value_or(options.sift.preset == SiftPreset::kAccurate &&
                                  std::max(width, height) <= kMaxEnlargedSide);
}

void ExtractAndFinish(Context& context, const fs::path& folder, std::span<const std::string> names,
                      const ExtractionOptions& options,
                      const std::function<std::function<void()>(ExtractedPhoto)>& take) {
  Validate(options);
  Searcher searcher(context, options);
  std::int64_t done = 0;
  const auto read = [&](std::size_t i) { return Read(folder, names[i], options); };
  const auto extract = [&](Input input) {
    const fs::path file = folder / input.result.name;
    auto rest = take(input.result.error ? std::move(input.result)
                                        : searcher.Extract(file, std::move(input)));
    context.backend().Report({"extract", ++done, std::ssize(names)});
    return rest;
  };
  const auto finish = [](const std::function<void()>& rest) {
    if (rest) rest();
  };
  const auto in_flight =
      std::min(PhotosInFlight(context, folder, names), std::size_t{2} * context.threads());
  RunInOrder(context.backend().cpu(), names.size(), in_flight, read, extract, finish);
}

void ExtractFromPhotos(Context& context, const fs::path& folder, std::span<const std::string> names,
                       const ExtractionOptions& options,
                       const std::function<void(ExtractedPhoto)>& take) {
  ExtractAndFinish(context, folder, names, options, [&](ExtractedPhoto photo) {
    take(std::move(photo));
    return nullptr;
  });
}

FeatureSet UploadFeatures(Context& context, int image_count, int capacity,
                          const std::function<HostFeatures(int)>& features_of) {
  FeatureSet set = AllocateFeatures(context, image_count, capacity);
  std::vector<int> counts;
  const auto upload = [&]<class T>(std::vector<T>& values, Buffer<T>& buffer) {
    values.resize(capacity);
    detail::CopyBytes(context, values.data(), buffer.data() + counts.size() * capacity,
                      capacity * sizeof(T));
  };
  for (int image = 0; image < image_count; ++image) {
    auto [keypoints, descriptors] = features_of(image);
    const auto count = std::ssize(keypoints);
    Require(
        count <= capacity && (descriptors.empty() || std::ssize(descriptors) == count),
        "image {} has {} keypoints and {} descriptors; pass up to {}, and a descriptor for each "
        "or none",
        image, count, descriptors.size(), capacity);
    upload(keypoints, set.keypoints);
    upload(descriptors, set.descriptors);
    counts.push_back(static_cast<int>(count));
  }
  set.counts = ToDevice(context, counts);
  return set;
}

}  // namespace rayweld
