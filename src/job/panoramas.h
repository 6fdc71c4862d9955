#pragma once

#include <span>

#include "match/host_features.h"
#include "rayweld/photos.h"

namespace rayweld {

/// Marks as panoramas the photos of that shape whose tags and pixels did not prove it, if their
/// matches fit the sphere better than any pinhole. They keep the features that they have.
void RecognisePanoramasByMatches(Context& context, const HostKeypoints& keypoints,
                                 const HostMatches& matches, const PhotoOptions& options,
                                 std::span<PhotoNote> photos);

}  // namespace rayweld
