#include "sfm/triangulation.h"

#include "geometry/triangulate.h"

namespace rayweld {

std::vector<int> Triangulate(const Job& job, const Tracks& tracks, double max_error_px,
                             Scene& scene) {
  const Evidence& evidence = job.evidence;
  std::vector<PlacedCamera> cameras(scene.images());
  for (int image = 0; image < scene.images(); ++image) {
    if (scene.poses[image]) cameras[image] = scene.Placed(image);
  }

  std::vector<std::optional<Vec3d>> points(tracks.size());
  std::vector<std::uint8_t> agrees(tracks.observations.size());
  job.cpu().ForRanges(tracks.size(), 64, [&](int begin, int end) {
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
      points[track] =
          TriangulateRobustly(sightings, max_error_px * evidence.pixel_unit, kMinParallax);
      for (std::size_t i = 0; i < sources.size(); ++i) {
        agrees[sources[i]] = sightings[i].is_inlier ? 1 : 0;
      }
    }
  });

  std::vector<int> track_of;
  scene.points.clear();
  scene.tracks = {};
  for (int track = 0; track < tracks.size(); ++track) {
    const std::optional<Vec3d>& point = points[track];
    if (!point) continue;
    track_of.push_back(track);
    scene.points.push_back(*point);
    for (int i = tracks.offsets[track]; i < tracks.offsets[track + 1]; ++i) {
      if (agrees[i] != 0) scene.tracks.observations.push_back(tracks.observations[i]);
    }
    scene.tracks.offsets.push_back(static_cast<int>(scene.tracks.observations.size()));
  }
  return track_of;
}

}  // namespace rayweld
