// A drone's flight over a flat field, without any pictures.
#pragma once

#include <vector>

#include "georeference/similarity.h"
#include "math/lens.h"
#include "math/random.h"
#include "rayweld/bundle.h"

namespace rayweld {

inline Vec3d NormalVector(Random& random) {
  return {random.Normal(), random.Normal(), random.Normal()};
}

inline Vec3d CentreOf(const View& view) { return Centre(ToRigid(view.camera_from_world)); }

/// Takes the map to a frame that is turned, moved and in other units.
inline Similarity3d ModelFromMap() {
  return {1 / 30.0, {RotationFromVector(Vec3d{1, -2, 0.5}), {3, 4, 5}}};
}

/// Lanes 25 m apart, 60 m up, with a photo every 15 m. The cameras look down, and sway a little.
inline Model Lanes(int lanes, int photos_per_lane, Random& random) {
  Model model{.cameras = {CentredCamera(Lens::kSimpleRadial, 1600, 1200, 1200)}};
  for (int i = 0; i < lanes * photos_per_lane; ++i) {
    const int lane = i / photos_per_lane;
    const int step =
        lane % 2 == 0 ? i % photos_per_lane : photos_per_lane - 1 - i % photos_per_lane;
    const Vec3d centre =
        Vec3d{15 * (step - (photos_per_lane - 1) / 2.0), 25 * (lane - (lanes - 1) / 2.0), 60} +
        0.1 * NormalVector(random);
    const Mat3d rotation =
        RotationFromVector(0.005 * NormalVector(random)) * Mat3d{1, 0, 0, 0, -1, 0, 0, 0, -1};
    model.views.push_back({.id = i + 1U,
                           .name = std::to_string(100 + i),
                           .camera_from_world = ToPose({rotation, -(rotation * centre)})});
  }
  return model;
}

/// Where each view that has a point in its picture sees it, with noise.
inline std::vector<std::pair<int, Vec2d>> Sightings(const Model& model, const Vec3d& point,
                                                    Random& random) {
  std::vector<std::pair<int, Vec2d>> seen;
  for (int v = 0; v < std::ssize(model.views); ++v) {
    const Vec2d pixel =
        Project(ToIntrinsics(model.cameras[0]), ToRigid(model.views[v].camera_from_world) * point);
    if (pixel[0] > 0 && pixel[0] < 1599 && pixel[1] > 0 && pixel[1] < 1199)
      seen.emplace_back(v, pixel + 0.3 * Vec2d{random.Normal(), random.Normal()});
  }
  return seen;
}

/// 4 lanes of 8 photos over the plane z = 0.
inline Model FlatField(Random& random) {
  Model model = Lanes(4, 8, random);
  while (model.points.size() < 1000) {
    const Vec3d point{random.Uniform(-70, 70), random.Uniform(-55, 55), 0};
    const auto seen = Sightings(model, point, random);
    if (seen.size() < 3) continue;
    for (const auto& [view, pixel] : seen) {
      model.observations.push_back({view, static_cast<int>(model.views[view].pixels.size())});
      model.views[view].pixels.push_back(pixel.entries);
    }
    model.points.push_back({.position = point.entries});
    model.track_offsets.push_back(static_cast<int>(model.observations.size()));
  }
  return model;
}

/// As a mapper leaves it that has the distortion wrong: bent into a bowl, and off the map.
inline Model AsMapped(Context& context, Model model, double distortion) {
  model.cameras[0].parameters[3] = distortion;
  AdjustBundle(context, model,
               {.refine_focal_length = false, .refine_distortion = false, .max_iterations = 20});
  TransformModel(model, ModelFromMap().ToPublic());
  return model;
}

/// The RMS distance of the points from their mean height.
inline double Unevenness(const Model& model) {
  double sum = 0;
  double squares = 0;
  for (const Point& point : model.points) {
    sum += point.position[2] / static_cast<double>(model.points.size());
    squares += Square(point.position[2]) / static_cast<double>(model.points.size());
  }
  return std::sqrt(squares - Square(sum));
}

}  // namespace rayweld
