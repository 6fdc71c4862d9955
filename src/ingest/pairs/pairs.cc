#include "ingest/pairs/pairs.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "ingest/cameras.h"
#include "ingest/pairs/pair_list.h"
#include "ingest/rig_frames.h"
#include "runtime/backend.h"

namespace rayweld {
namespace {

constexpr int kMaxExhaustive = 100;

/// Pairs each photo with those so many places after it.
void AddSuccessors(std::span<const PhotoNote> photos, std::initializer_list<int> gaps,
                   std::vector<ImagePair>& pairs) {
  const std::vector<int> order = OrderByName(photos);
  for (const int gap : gaps) {
    for (int i = 0; i + gap < std::ssize(order); ++i) pairs.push_back({order[i], order[i + gap]});
  }
}

/// Pairs each photo of a rig with the other cameras' photos of its own frame and of the next.
void AddFrames(std::span<const RigConfiguration> rigs, std::span<const PhotoNote> photos,
               std::vector<ImagePair>& pairs) {
  if (rigs.empty()) return;
  std::vector<std::string> names;
  for (const PhotoNote& photo : photos) names.push_back(photo.name);
  std::vector<std::vector<int>> frames(photos.size() + 1);
  for (int photo = 0; const std::optional<RigPlace>& place : PlaceInRigs(rigs, names)) {
    if (place) frames[place->frame].push_back(photo);
    ++photo;
  }
  for (std::size_t frame = 0; frame < photos.size(); ++frame) {
    for (const int first : frames[frame]) {
      for (const std::size_t other : {frame, frame + 1}) {
        for (const int second : frames[other]) {
          if (first != second) pairs.push_back({first, second});
        }
      }
    }
  }
}

}  // namespace

std::vector<int> OrderByName(std::span<const PhotoNote> photos) {
  std::vector<int> order(photos.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](int a, int b) {
    return strverscmp(photos[a].name.c_str(), photos[b].name.c_str()) < 0;
  });
  return order;
}

bool RetrievesPairs(const PhotoOptions& options, std::size_t photos) {
  const auto* pairing = std::get_if<Pairing>(&options.pairs);
  return pairing != nullptr && *pairing == Pairing::kAuto && photos > kMaxExhaustive;
}

PairChooser::PairChooser(const PhotoOptions& options, std::span<const std::string> names)
    : names_(names), rigs_(RigsOf(options)) {
  if (const auto* file = std::get_if<std::filesystem::path>(&options.pairs)) {
    listed_ = ReadPairList(*file, names);
  } else {
    pairing_ = std::get<Pairing>(options.pairs);
  }
}

std::vector<ImagePair> PairChooser::Choose(Context& context, std::span<const PhotoNote> photos,
                                           const StrongestFeatures& features) const {
  const auto count = static_cast<int>(photos.size());
  if (pairing_ == Pairing::kExhaustive || (pairing_ == Pairing::kAuto && count <= kMaxExhaustive)) {
    return ExhaustivePairs(count);
  }
  std::vector<ImagePair> pairs;
  if (pairing_ == Pairing::kAuto) {
    const ProgressScope progress(context.backend(), "pairs");
    pairs = RetrieveAmong(context, features, {.successors = 0});
    AddSuccessors(photos, {1, 2, 3}, pairs);
  } else if (pairing_ == Pairing::kSequential) {
    AddSuccessors(photos, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 16, 32, 64}, pairs);
  } else {
    std::vector<std::optional<int>> photo_of(names_.size());
    for (int i = 0; i < count; ++i) {
      photo_of.at(std::ranges::lower_bound(names_, photos[i].name) - names_.begin()) = i;
    }
    for (const auto [first, second] : listed_) {
      if (photo_of[first] && photo_of[second])
        pairs.push_back({*photo_of[first], *photo_of[second]});
    }
  }
  if (pairing_) AddFrames(rigs_, photos, pairs);
  for (auto& [first, second] : pairs) {
    if (first > second) std::swap(first, second);
  }
  std::ranges::sort(pairs);
  pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());
  return pairs;
}

}  // namespace rayweld
