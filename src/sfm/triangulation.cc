#include "sfm/triangulation.h"

#include "geometry/triangulate.h"

namespace rayweld {

void Triangulate(Cpu& cpu, const Evidence& evidence, const Tracks& tracks,
                 const TriangulationLimits& limits, Scene& scene) {
  std::vector<PlacedCamera> cameras(scene.images());
  for (int image = 0; image < scene.images(); ++image) {
    if (const auto& pose = scene.poses[image]) cameras[image] = {*pose, scene.IntrinsicsOf(image)};
  }

  std::vector<std::optional<Vec3d>> points(tracks.size());
  std::vector<std::uint8_t> agrees(tracks.observations.size());
  cpu.ForRanges(tracks.size(), 64, [&](int begin, int end) {
    std::vector<Sighting> sightings;
    std::vector<int> sources;
    for (int track = begin; track < end; ++track) {
      sightings.clear();
      sources.clear();
      for (int i = tracks.offsets[track]; i < tracks.offsets[track + 1]; ++i) {
        const Observation& seen = tracks.observations[i];
        if (!scene.poses[seen.view]) continue;
        sightings.emplace_back(cameras[seen.view], evidence.Pixel(seen));
        sources.push_back(i);
      }
      points[track] = TriangulateRobustly(sightings, limits.max_error_px, limits.min_angle);
      for (std::size_t i = 0; i < sources.size(); ++i) {
        agrees[sources[i]] = sightings[i].is_inlier ? 1 : 0;
      }
    }
  });

  scene.points.clear();
  scene.tracks = {};
  for (int track = 0; track < tracks.size(); ++track) {
    const std::optional<Vec3d>& point = points[track];
    if (!point) continue;
    scene.points.push_back(*point);
    for (int i = tracks.offsets[track]; i < tracks.offsets[track + 1]; ++i) {
      if (agrees[i] != 0) scene.tracks.observations.push_back(tracks.observations[i]);
    }
    scene.tracks.offsets.push_back(static_cast<int>(scene.tracks.observations.size()));
  }
}

}  // namespace rayweld
