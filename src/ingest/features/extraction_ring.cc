#include "ingest/features/extraction_ring.h"

#include <algorithm>

#include "base/require.h"
#include "rayweld/image_ops.h"
#include "runtime/memory.h"
#include "runtime/run.h"

namespace rayweld {

void FetchedSlots::Fill(int slot, PhotoRecord& record) const {
  const auto take = [&](const auto& all, auto& own) {
    const auto first = all.begin() + std::ptrdiff_t{slot} * capacity;
    own.assign(first, first + counts[slot]);
  };
  take(keypoints, record.keypoints);
  take(colours, record.colours);
  if (!descriptors.empty()) take(descriptors, record.descriptors);
}

ExtractionRing::ExtractionRing(Context& context, int files, int max_features)
    : context_(context), files_(files), extractor_(context), sphere_(context) {
  // Fetching waits for the device, so it is done for several photos at a time.
  constexpr int kMostSlots = 16;
  constexpr int kMostFeatures = kMostSlots * 16'384;
  const int slots = std::min(files, std::clamp(kMostFeatures / max_features, 1, kMostSlots));
  try {
    features_ = AllocateFeatures(context, slots, max_features);
    Zero(context, features_.descriptors.span());  // Whole slots are copied.
    colours_ = Zeros<Colour>(context, features_.keypoints.size());
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kOutOfMemory) throw;
    constexpr std::size_t kFeatureBytes = sizeof(Keypoint) + sizeof(Descriptor) + sizeof(Colour);
    Fail(error.kind(), "{} photos of {} features take {} MB, so keep fewer features of each: {}",
         slots, max_features, kFeatureBytes * slots * max_features / 1'000'000 + 1, error.what());
  }
}

// A copy from pageable memory holds up the host, and cannot run beside the last photo's kernels.
// But pinning takes time and memory, so only the first two sizes of a large set get it.
ImageView ExtractionRing::Upload(const HostImage& photo, Image& unpinned) {
  constexpr int kWorthPinning = 100;
  constexpr std::size_t kLargePhotoBytes = std::size_t{16} << 20U;
  if (photo.bytes.size() >= kLargePhotoBytes) {
    // In small pinned pieces, since even one whole frame takes longer to pin than to send.
    unpinned = Image(context_, photo.width, photo.height, photo.format);
    UploadBytes(context_, photo.bytes.data(), unpinned.mutable_view().row(0), photo.bytes.size());
    return unpinned.view();
  }
  const std::tuple size(photo.width, photo.height, photo.format);
  auto uploader = uploaders_.find(size);
  if (uploader == uploaders_.end() && files_ > kWorthPinning && uploaders_.size() < 2 &&
      photo.bytes.size() < AvailableBytes(context_) / 32) {
    uploader =
        uploaders_.try_emplace(size, context_, photo.width, photo.height, photo.format).first;
  }
  if (uploader != uploaders_.end()) return uploader->second.Upload(photo.view());
  unpinned = ToDevice(context_, photo.view());
  return unpinned.view();
}

void ExtractionRing::Extract(const PhotoJob& job, int slot) {
  Image unpinned;
  const ImageView photo =
      job.pixels ? Upload(*job.pixels, unpinned) : job.device_pixels.value().view();
  const bool is_panorama = job.record.note.metadata.is_panorama;
  extractor_.set_options({.max_features = features_.capacity,
                          .enlarge = std::max(photo.width, photo.height) <=
                                     (is_panorama ? kMaxEnlargedPanorama : kMaxEnlargedSide)});
  Image owned;
  ImageView searched = photo;
  if (const auto [width, height] = SearchedSize(
          photo.width, photo.height, is_panorama ? kMaxSearchedPanorama : kMaxSearchedSide);
      width < photo.width || height < photo.height) {
    owned = ResizeImage(context_, searched, width, height);
    searched = owned.view();
  }
  const auto mask = job.mask ? std::optional(job.mask->view()) : std::nullopt;
  if (is_panorama) {
    sphere_.Extract(extractor_, searched, features_, slot, mask);
  } else {
    extractor_.Extract(searched, features_, slot, mask);
  }
  Run(context_, FinishKeypoints{.searched = searched,
                                .photo_width = photo.width,
                                .photo_height = photo.height,
                                .count = features_.counts.span().subspan(slot, 1),
                                .keypoints = SlotOf(features_.keypoints, slot),
                                .colours = SlotOf(colours_, slot)});
}

FetchedSlots ExtractionRing::Fetch(int count, Descriptors descriptors) {
  const auto fetch = [&](const auto& buffer) {
    return Download(context_, buffer.span().subspan(0, std::int64_t{count} * features_.capacity));
  };
  FetchedSlots fetched{.capacity = features_.capacity,
                       .counts = ToHost(context_, features_.counts),
                       .keypoints = fetch(features_.keypoints),
                       .colours = fetch(colours_)};
  if (descriptors == Descriptors::kFetch) fetched.descriptors = fetch(features_.descriptors);
  return fetched;
}

}  // namespace rayweld
