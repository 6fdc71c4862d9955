#pragma once

#include <array>
#include <cstdint>

#include "rayweld/buffer.h"

namespace rayweld {

struct Keypoint {
  float x = 0;  ///< In input pixels; the top-left pixel's centre is (0, 0).
  float y = 0;
  float scale = 0;        ///< The sigma of its level, in input pixels.
  float orientation = 0;  ///< In radians, from +x towards +y.
  float response = 0;     ///< Larger is stronger.
};

/// What the detector measured at a keypoint.
struct KeypointDetail {
  float contrast = 0;  ///< The difference of Gaussians in grey levels; negative on a bright blob.
  float edgeness = 0;  ///< The squared trace of its spatial Hessian over the determinant.
  int octave = 0;      ///< From 0, which is the enlarged one if there is one.
};

/// Byte 8 (4 row + column) + bin, with an L2 norm of about 512, as in COLMAP.
struct alignas(16) Descriptor {
  std::array<std::uint8_t, 128> bytes;
};

/// The features of a batch of images, on the device. Every image has a slot of `capacity`
/// features, so that extraction never waits to learn a count: those of image i start at
/// `i * capacity`, and the first `counts[i]` are valid.
struct FeatureSet {
  int capacity = 0;
  Buffer<int> counts;
  Buffer<Keypoint> keypoints;
  Buffer<Descriptor> descriptors;
  Buffer<std::uint8_t> capped;  ///< For each image, 1 if weaker features were left out.
  /// Empty unless the caller makes it as long as `keypoints`; extraction then fills it too.
  Buffer<KeypointDetail> details;

  int image_count() const { return static_cast<int>(counts.size()); }
};

/// Slots for `image_count` images of `capacity` features each, all empty.
FeatureSet AllocateFeatures(Context& context, int image_count, int capacity);

}  // namespace rayweld
