#pragma once

#include <array>
#include <span>

#include "rayweld/sift.h"
#include "sift/scenes.h"
#include "support/backend_test.h"

namespace rayweld {

class SiftTest : public BackendTest {
 protected:
  HostFeatures Extract(const ImageView& image, const SiftOptions& options = {}) {
    return Download(context(), ExtractSift(context(), std::span(&image, 1), options));
  }
};

/// Each takes its own kernels.
inline constexpr std::array kVariants = {SiftOptions{}, SiftOptions{.enlarge = true},
                                         SiftOptions{.preset = SiftPreset::kFast},
                                         SiftOptions{.preset = SiftPreset::kFast, .enlarge = true}};

inline testing::Message VariantName(const SiftOptions& options) {
  return testing::Message() << (options.preset == SiftPreset::kFast ? "fast" : "accurate")
                            << (options.enlarge ? ", enlarged" : "");
}

}  // namespace rayweld
