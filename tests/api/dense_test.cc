#include <algorithm>
#include <cmath>
#include <vector>

#include "api/user.h"
#include "rayweld/densify.h"
#include "rayweld/job.h"
#include "rayweld/mesh.h"
#include "rayweld/undistort.h"

namespace user {
namespace {

using namespace rayweld;
namespace fs = std::filesystem;

/// Of the plane z = 0.
CaptureOptions FlatCapture() {
  return {.photos = 4,
          .cameras = {CentredCamera(Lens::kPinhole, 200, 150, 180)},
          .render = {.houses = false}};
}

TEST_F(Api, EachDenseStepIsACall) {
  const Model model = PlanCapture(FlatCapture());
  std::vector<Image> photos;
  std::vector<ImageView> images;
  for (const View& view : model.views) {
    photos.push_back(
        RenderPhoto(context(), model.cameras[0], view.camera_from_world, FlatCapture().render));
    images.push_back(photos.back().view());
  }
  const std::vector<DepthMap> maps =
      EstimateDepthMaps(context(), model, images, DepthOptions{.seed = 1, .masks = {}});
  std::vector<DepthView> views(maps.size());
  std::ranges::transform(maps, views.begin(), &DepthMap::view);
  EXPECT_TRUE(views[0].depths.width == 200 && views[0].normals.format == PixelFormat::kRgbFloat);

  const PointCloud cloud = FuseDepthMaps(context(), model, images, views);
  const DensePoint& point = cloud.points.at(cloud.points.size() / 4);
  EXPECT_LT(std::abs(cloud.origin[2] + point.position[2]), 2 * point.size);
  EXPECT_TRUE(point.normal[2] > 0.9 && point.views >= 3 && point.colour[1] > 0);

  const Mesh mesh = MeshCloud(context(), cloud, MeshOptions{.max_triangles = 1000});
  const Triangle& first = mesh.triangles.at(0);
  EXPECT_TRUE(mesh.triangles.size() <= 1000 && first[0] < mesh.vertices.size() &&
              !mesh.colours.empty());
  const TexturedMesh textured = TextureMesh(context(), mesh, model, images);
  const TexturePage& page = textured.pages.at(0);
  EXPECT_TRUE(textured.up[2] == 1 && page.atlas.width > 100 &&
              page.texture_coordinates.size() == page.vertices.size());

  WriteCloud(folder() / "cloud.ply", cloud);
  WriteMesh(folder() / "mesh.ply", mesh);
  WriteGlb(folder() / "mesh.glb", textured);
  EXPECT_EQ(ReadBytes(folder() / "mesh.glb").substr(0, 4), "glTF");
}

TEST_F(Api, DensifyWritesAWorkspace) {
  Model model = RenderCapture(context(), folder() / "photos", FlatCapture());
  int calls = 0;
  const DenseOptions options{.max_side_px = 100,
                             .mesh = false,
                             .max_triangles = std::nullopt,
                             .masks = std::nullopt,
                             .mask = std::nullopt,
                             .seed = 0,
                             .store = false,
                             .before_staging = [&] { ++calls; },
                             .georeference = std::nullopt};
  const DenseResult result =
      Densify(context(), model, folder() / "photos", folder() / "out", options);
  EXPECT_TRUE(result.views == 4 && result.points > 1000 && result.triangles == 0 && calls == 1);
  EXPECT_TRUE(!result.failure && result.notices.empty() && result.reused_maps == 0);
  EXPECT_TRUE(!result.seconds.empty() && result.report_json.starts_with('{'));

  const WorkspaceOptions other{.is_photometric = true, .seed = 0};
  EXPECT_EQ(EstimateWorkspaceDepths(context(), folder() / "out", other).views, 4);
  EXPECT_EQ(FuseWorkspace(context(), folder() / "out", other).points.size(), result.points);
  EXPECT_EQ(ReadCloud(folder() / "out/fused.ply").points.size(), result.points);

  model.cameras[0].parameters[2] = 60;
  const UndistortOptions whole{.downscales = {},
                               .max_side_px = std::nullopt,
                               .masks = std::nullopt,
                               .subfolders = Subfolders::kKeep,
                               .mask = std::nullopt,
                               .keeps_pinholes = true};
  const Model same =
      UndistortPhotos(context(), model, folder() / "photos", folder() / "whole", whole);
  EXPECT_EQ(same.cameras.at(0).parameters, model.cameras[0].parameters);
}

TEST_F(Api, TheRendererKnowsItsDepths) {
  const RenderOptions options{.seed = 0,
                              .noise_levels = 0,
                              .blur_px = 0,
                              .houses = false,
                              .velocity = std::nullopt,
                              .modern = true};
  const Pose from_above{.rotation = {0, 1, 0, 0}, .translation = {0, 0, 7}};
  const Image depths =
      RenderDepth(context(), CentredCamera(Lens::kPinhole, 8, 6, 10), from_above, options);
  EXPECT_NEAR(*static_cast<const float*>(depths.view().data), 7, 1e-5);
}

TEST_F(Api, AJobGoesOnToAMesh) {
  const JobOptions options{.photos = {.max_features = 600},
                           .store = StoreUse::kNo,
                           .text = false,
                           .undistort = false,
                           .downscales = {},
                           .video = {},
                           .before_staging = {},
                           .tum = false,
                           .dense = false,
                           .mesh = true,
                           .max_side_px = 160,
                           .max_triangles = 500};
  const CaptureOptions capture{.photos = 4,
                               .cameras = {CentredCamera(Lens::kSimpleRadial, 400, 300, 360)}};
  const JobResult job = RunJob(context(), RenderedPhotos{capture}, folder().path(), options);
  EXPECT_GT(job.dense.value().triangles, 100);
  EXPECT_TRUE(fs::exists(folder() / "dense/mesh.glb"));
}

}  // namespace
}  // namespace user
