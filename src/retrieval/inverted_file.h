// The strongest features of all images, filed under their nearest word. Each has a signature of 128
// bits that says on which side of its word's mean it lies (Jégou, Douze and Schmid, 2008).
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "rayweld/features.h"
#include "runtime/step.h"

namespace rayweld {

struct alignas(16) Signature {
  std::array<std::uint8_t, 16> bits;
};

struct InvertedFile {
  std::vector<int> word_offsets;  ///< Into `images` and `signatures`.
  std::vector<int> images;
  std::vector<Signature> signatures;
};

InvertedFile BuildInvertedFile(Context& context, const FeatureSet& features);

struct GatherDescriptors {
  Span<const Descriptor> from;
  Span<const int> indices;
  Span<Descriptor> to;

  int size() const { return static_cast<int>(indices.size()); }
  HOST_DEVICE void operator()(int i) const { to[i] = from[indices[i]]; }
};

/// An item is eight dimensions of one word, and gives one byte of each of its signatures.
struct SignWords {
  static constexpr int kBytes = sizeof(Signature);
  Span<const Descriptor> descriptors;
  Span<const int> word_offsets;
  Span<const int> entries;  ///< Indices of descriptors, by word.
  Span<Signature> signatures;

  int size() const { return (static_cast<int>(word_offsets.size()) - 1) * kBytes; }

  HOST_DEVICE void operator()(int item) const {
    const int begin = word_offsets[item / kBytes];
    const int end = word_offsets[item / kBytes + 1];
    const int byte = item % kBytes;
    std::array<std::int64_t, 8> sums{};
    for (int i = begin; i < end; ++i) {
      UNROLL for (int k = 0; k < 8; ++k) sums[k] += descriptors[entries[i]].bytes[8 * byte + k];
    }
    for (int i = begin; i < end; ++i) {
      unsigned bits = 0;
      UNROLL for (int k = 0; k < 8; ++k) {
        const std::int64_t value = descriptors[entries[i]].bytes[8 * byte + k];
        bits = 2 * bits + (value * (end - begin) > sums[k] ? 1 : 0);
      }
      signatures[i].bits[byte] = static_cast<std::uint8_t>(bits);
    }
  }
};

}  // namespace rayweld
