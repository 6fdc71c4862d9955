#include "ingest/features/photo_loading.h"

#include <algorithm>

#include "codecs/masks.h"
#include "image/orientation.h"
#include "image/sphere/panorama_pixels.h"
#include "ingest/features/sharpness.h"
#include "ingest/panoramas/recognition.h"
#include "platform/input_file.h"

namespace rayweld {
namespace {

/// A pixel is zero if any that it covers is, so that no keypoint strays into the masked part.
HostImage ShrinkMask(HostImage mask) {
  const auto [width, height] = SearchedSize(mask.width, mask.height);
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

void Decode(const std::filesystem::path& path,
            const std::optional<std::filesystem::path>& mask_file, const PhotoLoader& loader,
            PhotoJob& job) {
  Photo photo = ReadPhoto(path);
  RecognisePanorama(PanoramasFor(loader.options.lens), photo);
  RequireWholeSphere(path, photo.metadata);
  job.record.note = TakeNote(photo, loader.photo_count);
  job.record.quality.sharpness = Sharpness(photo.image);
  if (auto mask = ReadMasks(photo, mask_file, loader.options.mask)) {
    Unmirror(*mask, photo.metadata.orientation);
    job.mask = ShrinkMask(std::move(*mask));
    const std::vector<std::uint8_t>& levels = job.mask->bytes;
    job.record.quality.masked_share =
        static_cast<float>(std::ranges::count(levels, 0)) / static_cast<float>(levels.size());
  }
  Unmirror(photo.image, photo.metadata.orientation);
  job.pixels = std::move(photo.image);
}

/// Whether the rule for panoramas may have a say in a photo's features.
bool MayBeOnSphere(int width, int height, const PhotoMetadata& metadata) {
  return metadata.is_panorama || metadata.is_partial_panorama || HasPanoramaShape(width, height);
}

bool MayBeOnSphere(const PhotoNote& note) {
  return MayBeOnSphere(note.width, note.height, note.metadata);
}

/// Such photos have this key in the store, so that no other rule's features are taken for theirs.
Digest SphereKey(const Digest& files, Panoramas rule) {
  return DigestOf({"sphere 1", BytesOf(files), BytesOf(std::array{rule})});
}

std::optional<PhotoRecord> LoadStored(Store& store, const Digest& files, Panoramas rule) {
  if (rule != Panoramas::kAll) {
    std::optional<PhotoRecord> plain = store.LoadPhoto(files);
    if (plain && !MayBeOnSphere(plain->note)) return plain;
  }
  return store.LoadPhoto(SphereKey(files, rule));
}

bool LeaveForDevice(const std::filesystem::path& path, PhotoJob& job) {
  job.jpeg = ParseFile(path, [](const InputFile& file) {
    return file.Head(2) == "\xFF\xD8" ? AsPlainJpeg(file.All()) : std::nullopt;
  });
  if (job.jpeg && (Orientation{job.jpeg->metadata.orientation}.mirrors() ||
                   MayBeOnSphere(job.jpeg->width, job.jpeg->height, job.jpeg->metadata))) {
    job.jpeg.reset();
  }
  return job.jpeg.has_value();
}

}  // namespace

std::pair<int, int> SearchedSize(int width, int height, int max_side) {
  const int side = std::max({width, height, max_side});
  const auto shrunk = [&](std::int64_t length) {
    return static_cast<int>(std::max<std::int64_t>(1, (length * max_side + side / 2) / side));
  };
  return {shrunk(width), shrunk(height)};
}

PhotoJob PhotoLoader::Load(const std::string& name, Jpegs jpegs) const {
  const std::filesystem::path path = folder / name;
  const auto mask = options.masks ? FindMask(*options.masks, name) : std::nullopt;
  const Panoramas rule = PanoramasFor(options.lens);
  PhotoJob job;
  try {
    if (store.is_possible()) job.files = DigestOfFiles(path, mask, options.mask);
    if (auto stored = store.is_possible() ? LoadStored(store, job.files, rule) : std::nullopt) {
      job.record = std::move(*stored);
    } else if (jpegs == Jpegs::kDecode || mask || options.mask || rule == Panoramas::kAll ||
               !LeaveForDevice(path, job)) {
      Decode(path, mask, *this, job);
    }
    if (MayBeOnSphere(job.record.note)) job.files = SphereKey(job.files, rule);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUnreadableInput) throw;
    job.skipped = LeaveOut(name, Cause::kUnreadable, error.cause(path.native()));
  }
  job.record.note.name = name;
  return job;
}

std::size_t PhotosInFlight(const Context& context, const std::filesystem::path& folder,
                           std::span<const std::string> names) {
  // Two photos of 12 megapixels for each thread keep it busy while it waits for its turn.
  const std::uintmax_t budget_bytes = 140'000'000 * std::max<std::uintmax_t>(context.threads(), 5);
  constexpr std::uintmax_t kExpansion = 16;  // Of a JPEG, when it is unpacked.
  std::uintmax_t largest = 1;
  for (const std::string& name : names) {
    std::error_code error;
    const std::uintmax_t bytes = std::filesystem::file_size(folder / name, error);
    if (!error) largest = std::max(largest, bytes);
  }
  return std::clamp<std::uintmax_t>(budget_bytes / kExpansion / largest, 2, 64);
}

}  // namespace rayweld
