#include "ingest/store/store.h"

#include <string>
#include <utility>

#include "base/require.h"
#include "math/random.h"
#include "platform/input_file.h"
#include "rayweld/sift.h"
#include "rayweld/system.h"

namespace rayweld {
namespace {

namespace fs = std::filesystem;

/// Change these with the layout of a record, or with how it is computed.
constexpr std::string_view kPhotoRecord = "photo 4";
constexpr std::string_view kPairRecord = "pair 1";

/// A run with more photos than these takes long enough to be worth resuming.
constexpr int kShortOnGpu = 100;
constexpr int kShortOnCpu = 20;

/// Features differ in their last bits between builds, processors and cards. Those of a fixed image
/// tell these apart better than any list of versions.
Digest DigestOfExtraction(Context& context, int max_features) {
  HostImage probe{.width = 96, .height = 96, .format = PixelFormat::kRgb24};
  for (int i = 0; i < 3 * probe.width * probe.height; ++i) {
    const int x = i / 3 % probe.width;
    const int y = i / 3 / probe.width;
    probe.bytes.push_back(Random(x / 5, y / 5).Below(200) + Random(i).Below(50));
  }
  std::string seen;
  for (const bool enlarge : {false, true}) {
    FeatureSet features = AllocateFeatures(context, 1, 256);
    SiftExtractor(context, {.enlarge = enlarge}).Extract(probe.view(), features, 0);
    const int count = ToHost(context, features.counts).front();
    const auto append = [&](const auto& buffer) {
      seen += BytesOf(std::array{count});
      seen += BytesOf(ToHost(context, buffer.span().subspan(0, count)));
    };
    append(features.keypoints);
    append(features.descriptors);
  }
  return DigestOf({kPhotoRecord, Version(), context.device() == Device::kCpu ? "cpu" : "cuda",
                   std::to_string(max_features), seen});
}

Digest PairKey(const FeatureDigest& first, const FeatureDigest& second) {
  return DigestOf(
      {kPairRecord, Version(), BytesOf(first.descriptors), BytesOf(second.descriptors)});
}

/// In pieces, since the file may turn out to be no photo, and of any size.
Digest DigestOfFile(const fs::path& path) {
  constexpr std::size_t kPieceBytes = std::size_t{1} << 16U;
  return ParseFile(path, [](const InputFile& file) {
    Digest digest{};
    for (std::size_t at = 0; at < file.size(); at += kPieceBytes) {
      digest = DigestOf({BytesOf(digest), file.Read(at, kPieceBytes)});
    }
    return digest;
  });
}

}  // namespace

Digest DigestOfFiles(const fs::path& photo, const std::optional<fs::path>& mask,
                     const std::optional<fs::path>& shared_mask) {
  const auto digest = [](const std::optional<fs::path>& file) {
    return file ? DigestOfFile(*file) : Digest{};
  };
  return DigestOf({BytesOf(digest(photo)), BytesOf(digest(mask)), BytesOf(digest(shared_mask))});
}

Store::Store(Context& context, const PhotoOptions& options, int files)
    : context_(context), max_features_(options.max_features) {
  if (!options.store) return;
  folder_ = *options.store;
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
  return bytes ? DecodePhotoRecord(*bytes, max_features_) : std::nullopt;
}

// Two copies of a file have one key, but other features if they had different decoders.
std::vector<Descriptor> Store::RecallDescriptors(const Digest& files,
                                                 const FeatureDigest& features) {
  std::vector<Descriptor> descriptors;
  const auto takes = [&](std::string_view bytes) {
    std::optional<PhotoRecord> photo = DecodePhotoRecord(bytes, max_features_);
    if (!photo || DigestOfFeatures(*photo).descriptors != features.descriptors) return false;
    descriptors = std::move(photo->descriptors);
    return true;
  };
  if (features_->Recall(DigestOf({BytesOf(*extraction_), BytesOf(files)}), takes))
    return descriptors;
  Fail(ErrorKind::kUnreadableInput,
       "{}: features that this job needs were removed or damaged while it ran; run it again, and "
       "leave the store alone meanwhile",
       folder_.string());
}

void Store::SavePhoto(const Digest& files, const PhotoRecord& photo) {
  features_->Put(DigestOf({BytesOf(*extraction_), BytesOf(files)}), EncodePhotoRecord(photo));
}

std::optional<std::vector<Match>> Store::LoadPair(const FeatureDigest& first,
                                                  const FeatureDigest& second) {
  const auto bytes = matches_->Get(PairKey(first, second));
  return bytes ? DecodePairRecord(*bytes, first.count, second.count) : std::nullopt;
}

void Store::SavePair(const FeatureDigest& first, const FeatureDigest& second,
                     std::span<const Match> matches) {
  matches_->Put(PairKey(first, second), EncodePairRecord(matches));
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
