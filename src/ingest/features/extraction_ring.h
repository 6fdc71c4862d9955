// The device's side of extraction: a few slots, which are fetched together and then used again.
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "ingest/features/photo_loading.h"
#include "ingest/panoramas/sphere_search.h"
#include "rayweld/frame_uploader.h"
#include "rayweld/sift.h"
#include "runtime/host/array.h"

namespace rayweld {

/// Some slots of the ring, on the host.
struct FetchedSlots {
  /// Gives `record` its features.
  void Fill(int slot, PhotoRecord& record) const;

  int capacity = 0;
  std::vector<int> counts;
  HostArray<Keypoint> keypoints;
  HostArray<Colour> colours;
  HostArray<Descriptor> descriptors;  ///< May be empty.
};

class ExtractionRing {
 public:
  ExtractionRing(Context& context, int files, int max_features);

  int slots() const { return features_.image_count(); }
  Span<const Descriptor> descriptors(int slot) { return SlotOf(features_.descriptors, slot); }

  /// Queues the work on a photo with pixels, on the host or the device.
  void Extract(const PhotoJob& job, int slot);

  enum class Descriptors : std::uint8_t { kFetch, kLeave };
  /// Waits for the first `count` slots.
  FetchedSlots Fetch(int count, Descriptors descriptors);

 private:
  template <class T>
  Span<T> SlotOf(Buffer<T>& buffer, std::int64_t slot) const {
    return buffer.span().subspan(slot * features_.capacity, features_.capacity);
  }
  ImageView Upload(const HostImage& photo, Image& unpinned);

  Context& context_;
  int files_;
  FeatureSet features_;
  Buffer<Colour> colours_;
  SiftExtractor extractor_;
  SphereSearch sphere_;
  std::map<std::tuple<int, int, PixelFormat>, FrameUploader> uploaders_;
};

}  // namespace rayweld
