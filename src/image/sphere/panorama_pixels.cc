#include "image/sphere/panorama_pixels.h"

#include <algorithm>
#include <cmath>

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

  bool IsLit(int x, int y) const {
    constexpr int kBlack = 20;  // Levels, with room for noise and for video's range.
    return At(x, y) > kBlack;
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

bool ShowsTwoCircles(const ImageView& picture) {
  // Radii of a circle that touches the edges: a ring that is within any real one, and what is not.
  constexpr double kInnerRing = 0.7;
  constexpr double kOuterRing = 0.88;
  constexpr double kOutside = 1.12;
  // Shares that are lit. A panorama at night is as dark in the ring as outside.
  constexpr double kMinRingShare = 0.6;
  constexpr double kMaxOutsideShare = 0.05;
  constexpr int kRows = 32;
  if (!HasPanoramaShape(picture.width, picture.height)) return false;

  const Greens greens(picture);
  double ring = 0;  // Lit samples beyond that share.
  double outside = 0;
  for (int row = 0; row < kRows; ++row) {
    for (int column = 0; column < 2 * kRows; ++column) {
      const double radius =
          std::hypot(2 * (column % kRows) + 1 - kRows, 2 * row + 1 - kRows) / kRows;
      const double lit = greens.IsLit((2 * column + 1) * picture.width / (4 * kRows),
                                      (2 * row + 1) * picture.height / (2 * kRows))
                             ? 1
                             : 0;
      if (radius > kInnerRing && radius < kOuterRing) ring += lit - kMinRingShare;
      if (radius > kOutside) outside += lit - kMaxOutsideShare;
    }
  }
  return ring > 0 && outside < 0;
}

bool ClosesIntoSphere(const ImageView& picture) {
  // Shares of the difference between unrelated pixels. Real panoramas have up to 0.2 at the seam
  // and 0.1 at a pole, and other photos over 0.9 at the seam.
  constexpr double kMaxSeamShare = 0.45;
  constexpr double kMaxPoleShare = 0.35;
  constexpr double kMinContrast = 4;  // Levels. Less is noise.
  if (!HasPanoramaShape(picture.width, picture.height)) return false;

  const Greens greens(picture);
  const int last = picture.width - 1;
  const int far = picture.width / 16;
  // The third comparison keeps out a picture whose halves mirror each other.
  const double unrelated =
      std::min({greens.BetweenColumns(0, far), greens.BetweenColumns(last, last - far),
                greens.BetweenColumns(far, last - far)});
  if (unrelated < kMinContrast || greens.BetweenColumns(0, last) > kMaxSeamShare * unrelated ||
      ShowsTwoCircles(picture)) {
    return false;
  }
  double middle = 0;
  for (const int eighth : {3, 4, 5})
    middle += greens.AlongRow(picture.height * eighth / 8, far) / 3;
  // One pole is enough, as a logo may have been laid over the other.
  return std::min(greens.AlongRow(0, far), greens.AlongRow(picture.height - 1, far)) <
         kMaxPoleShare * middle;
}

}  // namespace rayweld
