#include "image/sphere/panorama_pixels.h"

#include <algorithm>
#include <cstdlib>

namespace rayweld {
namespace {

constexpr int kSamples = 256;  ///< Along a row or a column.

class Greens {
 public:
  explicit Greens(const ImageView& picture) : picture_(picture) {}

  /// The mean difference of two columns, in levels.
  double BetweenColumns(int a, int b) const {
    return Mean(picture_.height, [&](int y) { return std::abs(At(a, y) - At(b, y)); });
  }

  /// The same for a row and itself, `shift` pixels further round.
  double AlongRow(int y, int shift) const {
    return Mean(picture_.width,
                [&](int x) { return std::abs(At(x, y) - At((x + shift) % picture_.width, y)); });
  }

  double LitShareOfColumn(int x) const {
    constexpr int kBlack = 12;  // Levels, with room for a JPEG's noise.
    return Mean(picture_.height, [&](int y) { return At(x, y) > kBlack ? 1 : 0; });
  }

 private:
  int At(int x, int y) const {
    const std::ptrdiff_t channels = BytesPerPixel(picture_.format);
    return picture_.row(y)[x * channels + channels / 2];
  }

  template <class Value>
  static double Mean(int length, const Value& value) {
    int sum = 0;
    for (int i = 0; i < kSamples; ++i) sum += value((2 * i + 1) * length / (2 * kSamples));
    return static_cast<double>(sum) / kSamples;
  }

  ImageView picture_;
};

}  // namespace

bool ClosesIntoSphere(const ImageView& picture) {
  // Shares of the difference between unrelated pixels. Real panoramas have up to 0.2 at the seam
  // and 0.1 at a pole, and other photos over 0.9 at the seam.
  constexpr double kMaxSeamShare = 0.45;
  constexpr double kMaxPoleShare = 0.35;
  constexpr double kMinContrast = 4;  // Levels. Less is noise.
  // Two fisheye circles side by side also meet at the edges, but there they are mostly black.
  constexpr double kMinLitShare = 0.5;
  if (!HasPanoramaShape(picture.width, picture.height)) return false;

  const Greens greens(picture);
  const int last = picture.width - 1;
  const int far = picture.width / 16;
  // The third comparison keeps out a picture whose halves mirror each other.
  const double unrelated =
      std::min({greens.BetweenColumns(0, far), greens.BetweenColumns(last, last - far),
                greens.BetweenColumns(far, last - far)});
  if (unrelated < kMinContrast || greens.BetweenColumns(0, last) > kMaxSeamShare * unrelated ||
      greens.LitShareOfColumn(0) < kMinLitShare) {
    return false;
  }
  double middle = 0;
  for (const int eighth : {3, 4, 5})
    middle += greens.AlongRow(picture.height * eighth / 8, far) / 3;
  return std::max(greens.AlongRow(0, far), greens.AlongRow(picture.height - 1, far)) <
         kMaxPoleShare * middle;
}

}  // namespace rayweld
