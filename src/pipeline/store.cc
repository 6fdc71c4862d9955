#include "pipeline/store.h"

#include <cstring>
#include <fstream>
#include <string>
#include <type_traits>

#include "io/files.h"
#include "math/random.h"
#include "rayweld/sift.h"
#include "rayweld/system.h"

namespace rayweld {
namespace {

namespace fs = std::filesystem;

/// Change these with the layout of a record, or with how it is computed.
constexpr std::string_view kPhotoRecord = "photo 1";
constexpr std::string_view kPairRecord = "pair 1";

/// A run with more photos than these takes long enough to be worth resuming.
constexpr int kShortOnGpu = 100;
constexpr int kShortOnCpu = 20;

struct Writer {
  std::string bytes;

  template <class T>
  void operator()(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      bytes += BytesOf(std::span(&value, 1));
    } else {
      (*this)(static_cast<std::uint32_t>(value.size()));
      bytes += BytesOf(value);
    }
  }
  template <class T>
  bool Has(const std::optional<T>& value) {
    (*this)(std::uint8_t{value.has_value()});
    return value.has_value();
  }
};

struct Reader {
  std::string_view rest;
  bool ran_out = false;

  template <class T>
  void operator()(T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      Take(&value, sizeof value);
    } else {
      std::uint32_t count = 0;
      (*this)(count);
      ran_out |= count * sizeof(value[0]) > rest.size();
      value.resize(ran_out ? 0 : count);
      Take(value.data(), BytesOf(value).size());
    }
  }
  template <class T>
  bool Has(std::optional<T>& value) {
    std::uint8_t has_value = 0;
    (*this)(has_value);
    if (has_value != 0) value.emplace();
    return value.has_value();
  }
  void Take(void* to, std::size_t bytes) {
    ran_out |= bytes > rest.size();
    if (ran_out || bytes == 0) return;
    std::memcpy(to, rest.data(), bytes);
    rest.remove_prefix(bytes);
  }
};

/// The layout of a photo's record, for writing and for reading.
template <class Record, class Field>
void VisitFields(Record& photo, Field& field) {
  auto& metadata = photo.note.metadata;
  field(photo.note.width);
  field(photo.note.height);
  field(metadata.make);
  field(metadata.model);
  field(metadata.orientation);
  if (field.Has(metadata.focal_px)) field(*metadata.focal_px);
  if (field.Has(metadata.gps)) {
    field(metadata.gps->latitude_deg);
    field(metadata.gps->longitude_deg);
    if (field.Has(metadata.gps->altitude_m)) field(*metadata.gps->altitude_m);
  }
  if (field.Has(photo.quality.sharpness)) field(*photo.quality.sharpness);
  field(photo.quality.masked_share);
  field(photo.note.thumbnail_jpeg);
  field(photo.keypoints);
  field(photo.descriptors);
  field(photo.colours);
}

/// Features differ in their last bits between builds, processors and cards. Those of a fixed image
/// tell these apart better than any list of versions.
Digest DigestOfExtraction(Context& context, int max_features) {
  HostImage probe{.width = 96, .height = 96, .format = PixelFormat::kRgb24};
  for (int i = 0; i < 3 * probe.width * probe.height; ++i) {
    const int x = i / 3 % probe.width;
    const int y = i / 3 / probe.width;
    probe.bytes.push_back(Random(x / 5, y / 5).Below(200) + Random(i).Below(50));
  }
  Writer seen;
  for (const bool enlarge : {false, true}) {
    FeatureSet features = AllocateFeatures(context, 1, 256);
    SiftExtractor(context, {.enlarge = enlarge}).Extract(probe.view(), features, 0);
    const int count = ToHost(context, features.counts).front();
    seen(ToHost(context, features.keypoints.span().subspan(0, count)));
    seen(ToHost(context, features.descriptors.span().subspan(0, count)));
  }
  return DigestOf({kPhotoRecord, Version(), context.device() == Device::kCpu ? "cpu" : "cuda",
                   std::to_string(max_features), seen.bytes});
}

Digest PairKey(const Digest& first, const Digest& second) {
  return DigestOf({kPairRecord, Version(), BytesOf(first), BytesOf(second)});
}

/// In pieces, since the file may turn out to be no photo, and of any size.
Digest DigestOfFile(const fs::path& path) {
  // This refuses what cannot be opened, and a pipe, which a stream would wait for.
  ParseFile(path, [](const InputFile&) {});
  std::ifstream file(path, std::ios::binary);
  std::string piece(std::size_t{1} << 16U, '\0');
  Digest digest{};
  while (file.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    digest = DigestOf({BytesOf(digest), std::string_view(piece).substr(0, file.gcount())});
  }
  return digest;
}

}  // namespace

Digest DigestOfFiles(const fs::path& photo, const std::optional<fs::path>& mask) {
  return DigestOf({BytesOf(DigestOfFile(photo)), BytesOf(mask ? DigestOfFile(*mask) : Digest{})});
}

Store::Store(Context& context, const PhotoOptions& options, int files)
    : context_(context), max_features_(options.max_features) {
  if (!options.store) return;
  features_.emplace(*options.store / "features");
  matches_.emplace(*options.store / "matches");
  is_certain_ = options.store_short_runs || files > kShortOnGpu || !features_->was_empty();
  is_kept_on_cpu_ = files > kShortOnCpu;
  if (!features_->was_empty()) Start();
}

void Store::Start() {
  if (!keeps() && (is_certain_ || (is_kept_on_cpu_ && context_.device() == Device::kCpu))) {
    extraction_ = DigestOfExtraction(context_, max_features_);
  }
}

std::optional<PhotoRecord> Store::LoadPhoto(const Digest& files) {
  if (features_->was_empty()) return std::nullopt;
  const auto bytes = features_->Get(DigestOf({BytesOf(*extraction_), BytesOf(files)}));
  if (!bytes) return std::nullopt;
  PhotoRecord photo;
  Reader reader{*bytes};
  VisitFields(photo, reader);
  const std::size_t count = photo.keypoints.size();
  const bool fits = std::ssize(photo.keypoints) <= max_features_ &&
                    photo.descriptors.size() == count && photo.colours.size() == count;
  return fits && !reader.ran_out ? std::optional(std::move(photo)) : std::nullopt;
}

void Store::SavePhoto(const Digest& files, const PhotoRecord& photo) {
  Writer writer;
  VisitFields(photo, writer);
  features_->Put(DigestOf({BytesOf(*extraction_), BytesOf(files)}), writer.bytes);
}

std::optional<std::vector<Match>> Store::LoadPair(const Digest& first, const Digest& second) {
  const auto bytes = matches_->Get(PairKey(first, second));
  if (!bytes) return std::nullopt;
  std::vector<Match> matches;
  Reader reader{*bytes};
  reader(matches);
  return reader.ran_out ? std::nullopt : std::optional(std::move(matches));
}

void Store::SavePair(const Digest& first, const Digest& second, std::span<const Match> matches) {
  Writer writer;
  writer(matches);
  matches_->Put(PairKey(first, second), writer.bytes);
}

void Store::Flush() {
  if (!keeps()) return;
  features_->Flush();
  matches_->Flush();
}

void Store::RemoveUnused() {
  if (!keeps()) return;
  features_->RemoveUnused();
  matches_->RemoveUnused();
}

}  // namespace rayweld
