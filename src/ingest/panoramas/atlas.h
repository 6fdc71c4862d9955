// A panorama is cut at its seam and smeared at its poles, so SIFT searches three maps of it
// instead: Mercator's up to 45° of latitude, and a stereographic one of each pole. Both keep
// angles, so a small patch looks as it would in the middle of any photo. The maps lie side by side
// in one image, each with a margin for the descriptors of the features that it owns.
#pragma once

#include <cmath>
#include <numbers>

#include "image/resize/remap.h"
#include "math/lens.h"
#include "rayweld/buffer.h"
#include "rayweld/features.h"

namespace rayweld {

class Atlas {
 public:
  struct Place {
    Vec3f bearing;
    float magnification;  ///< Over that at the equator.
    bool is_owned;        ///< Each direction is owned once.
  };

  /// For a panorama of this width, whose pixels it keeps along the equator.
  explicit Atlas(int panorama_width)
      : radius_px_(static_cast<float>(panorama_width / (2 * std::numbers::pi))),
        equator_px_(panorama_width),
        margin_px_(panorama_width / kMarginsPerTurn + 1),
        side_px_(2 * (static_cast<int>(std::asinh(1.0F) * radius_px_) + margin_px_)) {}

  HOST_DEVICE int width() const { return band_px() + 2 * side_px_; }
  HOST_DEVICE int height() const { return side_px_; }

  HOST_DEVICE Place At(float x, float y) const {
    constexpr float kBorderSine = std::numbers::sqrt2_v<float> / 2;
    const float v = (y - 0.5F * (side_px_ - 1)) / radius_px_;
    if (x < band_px() - 0.5F) {
      const float along = x - 0.5F * (band_px() - 1);
      const float longitude = along / radius_px_;
      const float stretch = std::cosh(v);
      const float sine = std::tanh(v);
      return {{std::sin(longitude) / stretch, sine, std::cos(longitude) / stretch},
              stretch,
              std::abs(sine) < kBorderSine && 2 * std::abs(along) < equator_px_};
    }
    const bool is_nadir = x >= band_px() + side_px_ - 0.5F;
    const float u =
        (x - band_px() - (is_nadir ? side_px_ : 0) - 0.5F * (side_px_ - 1)) / radius_px_;
    const float stretch = 1 + (u * u + v * v) / 4;
    const float sine = (2 - stretch) / stretch;
    const float down = is_nadir ? 1.0F : -1.0F;
    return {{u / stretch, down * sine, -down * v / stretch}, stretch, sine >= kBorderSine};
  }

 private:
  /// So a margin is 7.5°, which holds the descriptor of all but the largest features.
  static constexpr int kMarginsPerTurn = 48;

  HOST_DEVICE int band_px() const { return equator_px_ + 2 * margin_px_; }

  float radius_px_;
  int equator_px_;
  int margin_px_;
  int side_px_;
};

/// Finds where in the panorama each pixel of the atlas lies, and whether it is owned.
struct ChartAtlas {
  static constexpr int kGrain = 8192;
  Atlas atlas;
  Intrinsics<float> panorama;
  Span<Vec2f> sources;
  MutableImageView owned;

  int size() const { return atlas.width() * atlas.height(); }

  HOST_DEVICE void operator()(int i) const {
    const int x = i % atlas.width();
    const int y = i / atlas.width();
    const Atlas::Place place = atlas.At(static_cast<float>(x), static_cast<float>(y));
    sources[i] = Project(panorama, place.bearing);
    owned.row(y)[x] = place.is_owned ? 255 : 0;
  }
};

/// Both images are kGrey8.
struct FillAtlas {
  static constexpr int kGrain = 8192;
  ImageView panorama;
  Span<const Vec2f> sources;
  MutableImageView atlas;

  int size() const { return atlas.width * atlas.height; }

  HOST_DEVICE void operator()(int i) const {
    SampleCubic<1, Sides::kJoined>(panorama, sources[i],
                                   atlas.row(i / atlas.width) + i % atlas.width);
  }
};

/// Keeps what is owned and is not masked in the panorama.
struct MaskAtlas {
  static constexpr int kGrain = 8192;
  ImageView mask;
  Vec2f mask_per_panorama;  ///< The ratios of their sides.
  Span<const Vec2f> sources;
  ImageView owned;
  MutableImageView kept;

  int size() const { return kept.width * kept.height; }

  HOST_DEVICE void operator()(int i) const {
    const auto nearest = [&](int axis, int side) {
      return std::clamp(static_cast<int>((sources[i][axis] + 0.5F) * mask_per_panorama[axis]), 0,
                        side - 1);
    };
    const int x = i % kept.width;
    const int y = i / kept.width;
    kept.row(y)[x] =
        std::min(owned.row(y)[x], mask.row(nearest(1, mask.height))[nearest(0, mask.width)]);
  }
};

/// Moves keypoints from the atlas to the panorama. Their scale is then in pixels of its equator.
struct LeaveAtlas {
  Atlas atlas;
  Intrinsics<float> panorama;
  Span<const int> count;  ///< One number.
  Span<Keypoint> keypoints;

  int size() const { return static_cast<int>(keypoints.size()); }

  HOST_DEVICE void operator()(int i) const {
    constexpr float kTurn = 2 * std::numbers::pi_v<float>;
    if (i >= count[0]) return;
    Keypoint& keypoint = keypoints[i];
    const Atlas::Place place = atlas.At(keypoint.x, keypoint.y);
    const Vec2f pixel = Project(panorama, place.bearing);
    const Vec3f ahead = atlas
                            .At(keypoint.x + std::cos(keypoint.orientation),
                                keypoint.y + std::sin(keypoint.orientation))
                            .bearing;
    const Vec2f way = Miss(panorama, ahead, pixel);
    const float orientation = std::atan2(way[1], way[0]);
    keypoint.x = pixel[0];
    keypoint.y = pixel[1];
    keypoint.scale /= place.magnification;
    keypoint.orientation = orientation < 0 ? orientation + kTurn : orientation;
  }
};

}  // namespace rayweld
