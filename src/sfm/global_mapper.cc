#include "sfm/global_mapper.h"

#include <array>

#include "bundle/positioning.h"
#include "runtime/backend.h"
#include "sfm/refinement.h"
#include "sfm/rotation_averaging.h"
#include "sfm/triangulation.h"

namespace rayweld {
namespace {

constexpr double kMinAngle = Radians(1.5);

struct Round {
  bool rebuild_tracks;
  double max_error_px;
  AdjustmentPlan plan;
};

// Limits tighten as the cameras settle. The principal point is freed last, as it trades against
// rotation and needs clean tracks.
constexpr std::array<Round, 4> kRounds{{
    {false, 16, {Calibrate::kFocalAndDistortion, 2, 400, 30, 1e-3}},
    {false, 4, {Calibrate::kFocalAndDistortion, 1, 600, 15, 1e-3}},
    {true, 2, {Calibrate::kEverything, 0.5, 2000, 15, 1e-4}},
    {true, 1.5, {Calibrate::kEverything, 0.3, 8000, 25, 1e-5}},
}};
constexpr double kFinalErrorPx = 2;

/// Drops the edges that disagree with the result, and the images that only they held.
Rotations FindRotations(PoseGraph& graph, int images) {
  constexpr double kMaxDisagreement = Radians(5);
  Rotations rotations = AverageRotations(graph.edges, images);
  std::erase_if(graph.edges, [&](const Edge& edge) {
    const auto& first = rotations[edge.first];
    const auto& second = rotations[edge.second];
    return !first || !second || Norm(Disagreement(edge, *first, *second)) > kMaxDisagreement;
  });
  KeepLargestPart(graph.edges, images);
  Rotations kept(images);
  for (const Edge& edge : graph.edges) {
    kept[edge.first] = rotations[edge.first];
    kept[edge.second] = rotations[edge.second];
  }
  return kept;
}

void PlaceCameras(Context& context, const Evidence& evidence, const Rotations& rotations,
                  const Tracks& tracks, Scene& scene) {
  constexpr int kTracksPerImage = 300;
  Rays rays;
  std::vector<int> view_of(scene.images());
  std::vector<Mat3d> world_from_view;
  for (int image = 0; image < scene.images(); ++image) {
    const auto& rotation = rotations[image];
    if (!rotation) continue;
    view_of[image] = rays.views++;
    world_from_view.push_back(Transpose(*rotation));
  }
  for (const int track : ChooseTracks(tracks, scene.images(), kTracksPerImage)) {
    for (const Observation& seen : tracks[track]) {
      const Vec2d plane = Unproject(scene.IntrinsicsOf(seen.view), evidence.Pixel(seen));
      rays.view_of.push_back(view_of[seen.view]);
      rays.point_of.push_back(rays.points);
      rays.directions.push_back(world_from_view[view_of[seen.view]] *
                                Normalized(Homogeneous(plane)));
    }
    ++rays.points;
  }
  if (rays.points == 0) return;
  const std::vector<Vec3d> centres = FindPositions(context, rays).centres;
  for (int image = 0; image < scene.images(); ++image) {
    if (const auto& rotation = rotations[image]) {
      scene.poses[image] =
          Rigid3d{.rotation = *rotation, .translation = -(*rotation * centres[view_of[image]])};
    }
  }
}

}  // namespace

Scene MapGlobally(Context& context, const Evidence& evidence, const Capture& capture,
                  std::span<const Camera> first_guess, PoseGraph graph, StageClock& clock) {
  Cpu& cpu = context.backend().cpu();
  Scene scene{.capture = capture, .poses = std::vector<std::optional<Rigid3d>>(evidence.images())};
  const Rotations rotations = FindRotations(graph, evidence.images());
  clock.Finish("rotations");
  Tracks tracks = BuildTracks(evidence, graph);
  clock.Finish("tracks");
  PlaceCameras(context, evidence, rotations, tracks, scene);
  clock.Finish("positions");

  const auto triangulate = [&](double max_error_px) {
    const TriangulationLimits limits{.max_error_px = max_error_px * evidence.pixel_unit,
                                     .min_angle = kMinAngle};
    do {
      Triangulate(cpu, evidence, tracks, limits, scene);
    } while (DropUnsupported(scene) > 0);
    clock.Finish("triangulate");
  };
  for (const Round& round : kRounds) {
    if (round.rebuild_tracks) {
      tracks = BuildTracks(
          evidence, VerifyByPoses(cpu, evidence, scene, round.max_error_px * evidence.pixel_unit));
      clock.Finish("tracks");
    }
    triangulate(round.max_error_px);
    AdjustCameras(context, evidence, first_guess, round.plan, scene);
    clock.Finish("adjust");
  }
  triangulate(kFinalErrorPx);
  return scene;
}

}  // namespace rayweld
