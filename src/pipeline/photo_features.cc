#include "pipeline/photo_features.h"

#include <tbb/parallel_pipeline.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "pipeline/cameras.h"
#include "rayweld/frame_uploader.h"
#include "rayweld/image_io.h"
#include "rayweld/image_ops.h"
#include "rayweld/sift.h"
#include "runtime/memory.h"
#include "runtime/require.h"
#include "runtime/run.h"

namespace rayweld {
namespace {

/// Features are searched at up to this many pixels on the longer side: small photos are enlarged
/// twofold, and large ones are shrunk.
constexpr int kMaxEnlargedSide = 4000;
constexpr int kMaxSide = 3200;

std::pair<int, int> SearchedSize(const HostImage& photo) {
  const int side = std::max({photo.width, photo.height, kMaxSide});
  const auto shrunk = [&](std::int64_t length) {
    return static_cast<int>(std::max<std::int64_t>(1, (length * kMaxSide + side / 2) / side));
  };
  return {shrunk(photo.width), shrunk(photo.height)};
}

/// A pixel is zero if any that it covers is, so that no keypoint strays into the masked part.
HostImage ShrinkMask(HostImage mask) {
  const auto [width, height] = SearchedSize(mask);
  if (width == mask.width && height == mask.height) return mask;
  const auto covered = [](std::int64_t pixel, int from, int to) {
    return std::pair<int, int>(pixel * from / to, DivideUp<std::int64_t>((pixel + 1) * from, to));
  };
  HostImage small{.width = width, .height = height};
  for (int y = 0; y < height; ++y) {
    std::vector<std::uint8_t> least(mask.width, 255);
    const auto [top, bottom] = covered(y, mask.height, height);
    for (int row = top; row < bottom; ++row) {
      std::transform(least.begin(), least.end(), mask.view().row(row), least.begin(),
                     [](std::uint8_t a, std::uint8_t b) { return std::min(a, b); });
    }
    for (int x = 0; x < width; ++x) {
      const auto [left, right] = covered(x, mask.width, width);
      small.bytes.push_back(*std::min_element(least.begin() + left, least.begin() + right));
    }
  }
  return small;
}

/// A photo on its way through the stages.
struct Job {
  PhotoRecord record;  ///< With features, if it came from the store or is about to go there.
  std::optional<std::string> error;
  Digest files{};
  std::optional<HostImage> pixels;  ///< None if it came from the store.
  std::optional<HostImage> mask;    ///< Of the searched size.
  int slot = 0;
};

void Decode(const std::filesystem::path& path,
            const std::optional<std::filesystem::path>& mask_file, std::size_t photo_count,
            Job& job) {
  Photo photo = ReadPhoto(path);
  job.record.note = TakeNote(photo, photo_count);
  job.record.quality.sharpness = Sharpness(photo.image);
  if (auto mask = ReadMask(photo, mask_file)) {
    Unmirror(*mask, photo.metadata.orientation);
    job.mask = ShrinkMask(std::move(*mask));
    const std::vector<std::uint8_t>& levels = job.mask->bytes;
    job.record.quality.masked_share =
        static_cast<float>(std::ranges::count(levels, 0)) / static_cast<float>(levels.size());
  }
  Unmirror(photo.image, photo.metadata.orientation);
  job.pixels = std::move(photo.image);
}

Job Load(const std::filesystem::path& folder, const std::string& name, std::size_t photo_count,
         const PhotoOptions& options, Store& store) {
  const std::filesystem::path path = folder / name;
  const auto mask = options.masks ? FindMask(*options.masks, name) : std::nullopt;
  Job job;
  try {
    if (store.is_possible()) job.files = DigestOfFiles(path, mask);
    if (auto stored = store.is_possible() ? store.LoadPhoto(job.files) : std::nullopt) {
      job.record = std::move(*stored);
    } else {
      Decode(path, mask, photo_count, job);
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUnreadableInput) throw;
    std::string cause = error.what();
    const std::string prefix = path.string() + ": ";
    if (cause.starts_with(prefix)) cause.erase(0, prefix.size());
    job.error = "unreadable: " + cause;
  }
  job.record.note.name = name;
  return job;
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

/// Takes photos in order. It touches the device only when the first one arrives.
class Collector {
 public:
  Collector(Context& context, int files, const PhotoOptions& options, Store& store)
      : context_(context), files_(files), options_(options), store_(store) {}

  /// Returns the photos that are due to be saved, which may include earlier ones.
  std::vector<Job> Add(Job job) {
    if (job.error) {
      result_.skipped.push_back({.name = job.record.note.name, .reason = *job.error});
    } else {
      Place(std::move(job));
    }
    const auto done = std::ssize(result_.notes) + std::ssize(result_.skipped);
    context_.backend().Report({.stage = "extract", .done = done, .total = files_});

    // Fetching features waits for the device, so it is done for several photos at a time.
    constexpr std::size_t kMostUnsaved = 16;
    const auto now = std::chrono::steady_clock::now();
    if (done < files_ && unsaved_.size() < kMostUnsaved &&
        now - last_fetch_ < std::chrono::seconds(1)) {
      return {};
    }
    last_fetch_ = now;
    return FetchUnsaved();
  }

  /// May run beside Add, and on many threads at once.
  void Save(const Job& job) {
    result_.digests[job.slot] = DigestOfFeatures(job.record);
    store_.SavePhoto(job.files, job.record);
  }

  PhotoFeatures Finish() && {
    const std::int64_t images = std::ssize(result_.notes);
    if (images > 0 && images < files_) {
      Buffer<int> counts(context_, images);
      Copy(context_, result_.features.counts.span().subspan(0, images), counts.span());
      result_.features.counts = std::move(counts);
    }
    return std::move(result_);
  }

 private:
  void Start() {
    store_.Start();
    if (store_.keeps()) result_.digests.resize(files_);
    try {
      result_.features = AllocateFeatures(context_, files_, options_.max_features);
      result_.colours = Zeros<Colour>(context_, result_.features.keypoints.size());
    } catch (const Error& error) {
      constexpr std::size_t kFeatureBytes = sizeof(Keypoint) + sizeof(Descriptor) + sizeof(Colour);
      Fail(error.kind(), "{} photos of {} features take {} MB, so keep fewer features of each: {}",
           files_, options_.max_features,
           kFeatureBytes * files_ * options_.max_features / 1'000'000 + 1, error.what());
    }
    extractor_.emplace(context_);
  }

  void Place(Job job) {
    job.slot = static_cast<int>(result_.notes.size());
    result_.notes.push_back(job.record.note);
    result_.qualities.push_back(job.record.quality);
    RequireSharable(result_.notes.front(), result_.notes.back(), options_);
    if (job.slot == 0) Start();
    if (!job.pixels) {
      Restore(job.record, job.slot);
      return;
    }
    Extract(*job.pixels, job.mask, job.slot);
    job.pixels = job.mask = std::nullopt;
    if (store_.keeps()) unsaved_.push_back(std::move(job));
  }

  template <class T>
  Span<T> SlotOf(Buffer<T>& buffer, int slot) const {
    return buffer.span().subspan(std::int64_t{slot} * options_.max_features, options_.max_features);
  }

  void Restore(const PhotoRecord& photo, int slot) {
    const auto upload = [&](const auto& values, auto* to) {
      detail::CopyBytes(context_, values.data(), to, BytesOf(values).size());
    };
    FeatureSet& features = result_.features;
    upload(std::array{static_cast<int>(photo.keypoints.size())}, features.counts.data() + slot);
    upload(photo.keypoints, SlotOf(features.keypoints, slot).data());
    upload(photo.descriptors, SlotOf(features.descriptors, slot).data());
    upload(photo.colours, SlotOf(result_.colours, slot).data());
    result_.digests[slot] = DigestOfFeatures(photo);
    ++result_.reused;
  }

  std::vector<Job> FetchUnsaved() {
    if (unsaved_.empty()) return {};
    const std::vector<int> counts = ToHost(context_, result_.features.counts);
    for (Job& job : unsaved_) {
      const auto fetch = [&](auto& buffer) {
        return ToHost(context_, SlotOf(buffer, job.slot).subspan(0, counts[job.slot]));
      };
      job.record.keypoints = fetch(result_.features.keypoints);
      job.record.descriptors = fetch(result_.features.descriptors);
      job.record.colours = fetch(result_.colours);
    }
    return std::exchange(unsaved_, {});
  }

  /// A copy from pageable memory holds up the host, and cannot run beside the last photo's kernels.
  /// But pinning takes time and memory, so only the first two sizes of a large set get it.
  ImageView Upload(const HostImage& photo, Image& unpinned) {
    constexpr int kWorthPinning = 100;
    const std::tuple size(photo.width, photo.height, photo.format);
    auto uploader = uploaders_.find(size);
    if (uploader == uploaders_.end() && files_ > kWorthPinning && uploaders_.size() < 2 &&
        photo.bytes.size() < std::min<std::size_t>(100'000'000, AvailableBytes(context_) / 32)) {
      uploader =
          uploaders_.try_emplace(size, context_, photo.width, photo.height, photo.format).first;
    }
    if (uploader != uploaders_.end()) return uploader->second.Upload(photo.view());
    unpinned = ToDevice(context_, photo.view());
    return unpinned.view();
  }

  void Extract(const HostImage& photo, const std::optional<HostImage>& mask, int slot) {
    extractor_->set_options(
        {.max_features = options_.max_features,
         .enlarge = 2 * std::max(photo.width, photo.height) <= kMaxEnlargedSide});
    Image owned;
    ImageView searched = Upload(photo, owned);
    if (const auto [width, height] = SearchedSize(photo);
        width < photo.width || height < photo.height) {
      owned = ResizeImage(context_, searched, width, height);
      searched = owned.view();
    }
    extractor_->Extract(searched, result_.features, slot,
                        mask ? std::optional(mask->view()) : std::nullopt);
    Run(context_, FinishKeypoints{.searched = searched,
                                  .photo_width = photo.width,
                                  .photo_height = photo.height,
                                  .count = result_.features.counts.span().subspan(slot, 1),
                                  .keypoints = SlotOf(result_.features.keypoints, slot),
                                  .colours = SlotOf(result_.colours, slot)});
  }

  Context& context_;
  int files_;
  const PhotoOptions& options_;
  Store& store_;
  std::optional<SiftExtractor> extractor_;
  std::map<std::tuple<int, int, PixelFormat>, FrameUploader> uploaders_;
  std::vector<Job> unsaved_;
  std::chrono::steady_clock::time_point last_fetch_ = std::chrono::steady_clock::now();
  PhotoFeatures result_;
};

}  // namespace

PhotoFeatures ExtractPhotoFeatures(Context& context, const std::filesystem::path& folder,
                                   std::span<const std::string> names, std::size_t job_files,
                                   const PhotoOptions& options, Store& store) {
  Collector collector(context, static_cast<int>(names.size()), options, store);
  std::size_t next = 0;
  const auto list = [&](tbb::flow_control& control) {
    if (next == names.size()) control.stop();
    return next++;
  };
  const auto load = [&](std::size_t i) {
    return Load(folder, names[i], job_files, options, store);
  };
  const auto collect = [&](Job job) { return collector.Add(std::move(job)); };
  const auto save = [&](const std::vector<Job>& jobs) {
    for (const Job& job : jobs) collector.Save(job);
  };
  context.backend().cpu().Execute([&] {
    tbb::parallel_pipeline(
        PhotosInFlight(folder, names),
        tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, list) &
            tbb::make_filter<std::size_t, Job>(tbb::filter_mode::parallel, load) &
            tbb::make_filter<Job, std::vector<Job>>(tbb::filter_mode::serial_in_order, collect) &
            tbb::make_filter<std::vector<Job>, void>(tbb::filter_mode::parallel, save));
  });
  store.Flush();
  return std::move(collector).Finish();
}

}  // namespace rayweld
