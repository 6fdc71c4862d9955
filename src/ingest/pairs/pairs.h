// Which photos to match.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "rayweld/photos.h"
#include "rayweld/rig.h"
#include "retrieval/strongest_features.h"

namespace rayweld {

/// The indices of the photos as a sequence, in which frame9 comes before frame10.
std::vector<int> OrderByName(std::span<const PhotoNote> photos);

/// Whether so many photos are paired by their looks.
bool RetrievesPairs(const PhotoOptions& options, std::size_t photos);

class PairChooser {
 public:
  /// Reads a file of pairs at once, so that a mistake in it costs no time. `names` are sorted, and
  /// must outlive this.
  PairChooser(const PhotoOptions& options, std::span<const std::string> names);

  /// Pairs with first < second, by rising first and then second. `photos` are those that could be
  /// read.
  std::vector<ImagePair> Choose(Context& context, std::span<const PhotoNote> photos,
                                const StrongestFeatures& features) const;

 private:
  std::span<const std::string> names_;
  std::vector<RigConfiguration> rigs_;
  std::optional<Pairing> pairing_;
  std::vector<ImagePair> listed_;  ///< Indices of names.
};

}  // namespace rayweld
