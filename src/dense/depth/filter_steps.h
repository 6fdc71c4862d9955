// From planes for every pixel to a depth map that holds only what is known.
#pragma once

#include "dense/depth/planes.h"

namespace rayweld::dense {

/// Keeps the planes that the photos support and that other views' planes agree with.
struct CheckPlanes {
  Stereo stereo;
  Grid<const Plane> planes;
  Grid<Plane> checked;

  constexpr int size() const { return planes.size(); }
  HOST_DEVICE void operator()(int i) const {
    const Plane own = planes.data[i];
    const int x = i % planes.width;
    const int y = i / planes.width;
    int agreeing = 0;
    for (int index = 0; index < stereo.source_count && own.support > kLeastSupport; ++index) {
      const Source& source = stereo.sources[index];
      const Vec3f h = source.link.To(x, y, own.q);
      const float u = h[0] / h[2];
      const float v = h[1] / h[2];
      if (!(h[2] > 0) || source.planes.At(u, v) == nullptr) continue;
      const float rate = source.link.Rate(h);
      const float apart = std::abs(source.InverseDepthAt(u, v) * h[2] - own.q);
      // Without parallax, as in the sky, any great depth agrees.
      const bool agrees = own.q * rate > kLeastParallaxPx && apart * rate < kAgreementPx &&
                          apart < kAgreementShare * own.q;
      agreeing += agrees ? 1 : 0;
    }
    const int needed = own.support > kLoneSupport ? 1 : std::min(2, stereo.source_count);
    checked.data[i] = agreeing >= std::max(needed, 1) ? own : Plane{};
  }
};

/// Drops the planes that few around them share.
struct DropSpeckles {
  Grid<const Plane> planes;
  Grid<Plane> kept;

  constexpr int size() const { return planes.size(); }
  HOST_DEVICE void operator()(int i) const {
    constexpr int kSide = 5;
    const Plane own = planes.data[i];
    int company = 0;
    for (int cell = 0; cell < kSide * kSide && own.q > 0; ++cell) {
      const int dx = 2 * (cell % kSide - kSide / 2);
      const int dy = 2 * (cell / kSide - kSide / 2);
      const float q = planes.Clamped(i % planes.width + dx, i / planes.width + dy).q;
      company += std::abs(q - own.At(dx, dy)) < kAgreementShare * own.q ? 1 : 0;
    }
    kept.data[i] = company > kLeastCompany * kSide * kSide ? own : Plane{};
  }
};

/// Writes the maps, and gives a plain area the plane that surrounds it, as the planar priors of Xu
/// and Tao's ACMP (2020) do. Sky is not surrounded.
struct FinishMaps {
  Colours image;
  Grid<const Plane> planes;
  Grid<const std::uint8_t> mask;  ///< May be empty.
  Mat3f calibration;
  Grid<float> depths;
  Grid<Vec3f> normals;

  constexpr int size() const { return planes.size(); }
  HOST_DEVICE void operator()(int i) const {
    const int x = i % planes.width;
    const int y = i / planes.width;
    Plane plane = planes.data[i];
    if (plane.q == 0 && (mask.data == nullptr || mask.data[i] != 0)) plane = Surrounding(x, y);
    const Vec3f away = Transpose(calibration) * Vec3f{plane.dx, plane.dy, plane.At(-x, -y)};
    depths.data[i] = plane.q > 0 ? 1 / plane.q : 0;
    normals.data[i] = plane.q > 0 ? -Normalized(away / plane.q) : Vec3f{};
  }

 private:
  struct Edge {
    float q = 0;
    int distance = 0;
    bool is_alike = false;
  };

  HOST_DEVICE Edge Walk(int x, int y, int dx, int dy) const {
    const int reach = std::max(planes.width, planes.height) / 6;
    for (int t = 1; t <= reach && planes.Has(x + t * dx, y + t * dy); t += 1 + t / 6) {
      const float q = planes(x + t * dx, y + t * dy).q;
      if (q == 0) continue;
      const float apart = Contrast(image(x + t * dx, y + t * dy), image(x, y));
      return {q, t, apart < kFillGrey};
    }
    return {};
  }

  /// Each line through the pixel gives a depth from its two ends. Three of four must agree.
  HOST_DEVICE Plane Surrounding(int x, int y) const {
    std::array<float, 4> qs{};
    std::array<float, 4> slopes{};
    int open = 0;
    UNROLL for (int line = 0; line < 4; ++line) {
      const int dx = line == 1 ? 0 : 1;
      const int dy = line == 3 ? -1 : std::min(line, 1);
      const Edge ahead = Walk(x, y, dx, dy);
      const Edge behind = ahead.q > 0 ? Walk(x, y, -dx, -dy) : Edge{};
      if (behind.q > 0 && (ahead.is_alike || behind.is_alike)) {
        slopes[line] = (ahead.q - behind.q) / (ahead.distance + behind.distance);
        qs[line] = behind.q + slopes[line] * behind.distance;
      } else if (++open > 1) {
        return {};
      }
    }
    UNROLL for (int odd = 4; odd >= 0; --odd) {
      float least = 1e30F;
      float most = 0;
      UNROLL for (int line = 0; line < 4; ++line) {
        if (line == odd) continue;
        least = std::min(least, qs[line]);
        most = std::max(most, qs[line]);
      }
      if (most - least >= kFillShare * least) continue;
      const float q = (least + most) / 2;
      if (odd >= 2) return {q, slopes[0], slopes[1], 0};
      return {q, (slopes[2] + slopes[3]) / 2, (slopes[2] - slopes[3]) / 2, 0};
    }
    return {};
  }
};

}  // namespace rayweld::dense
