#include "export/transforms.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/require.h"
#include "export/undistort/image_folders.h"
#include "export/undistort/image_names.h"
#include "formats/ply.h"
#include "math/rigid.h"
#include "platform/output/hidden_names.h"
#include "rayweld/files.h"
#include "rayweld/undistort.h"

namespace rayweld {
namespace {

using Json = nlohmann::ordered_json;

Json DescribeCamera(const Camera& camera) {
  Require(camera.lens == Lens::kPinhole, "camera {} is {}; pass a model from UndistortPhotos",
          camera.id, Describe(camera.lens).name);
  const auto& p = camera.parameters;
  return {{"camera_model", "OPENCV"},
          {"w", camera.width},
          {"h", camera.height},
          {"fl_x", p[0]},
          {"fl_y", p[1]},
          {"cx", p[2] + 0.5},
          {"cy", p[3] + 0.5},
          {"k1", 0.0},
          {"k2", 0.0},
          {"p1", 0.0},
          {"p2", 0.0}};
}

Json Rows(const Mat3d& rotation, const Vec3d& translation) {
  Json rows;
  for (int r = 0; r < 3; ++r) {
    rows.push_back({rotation(r, 0), rotation(r, 1), rotation(r, 2), translation[r]});
  }
  return rows;
}

/// The camera's axes become OpenGL's: x right, y up and z back.
Json NerfFromCamera(const Mat3d& nerf_from_world, const Pose& camera_from_world) {
  constexpr Mat3d kCameraFromOpenGl{1, 0, 0, 0, -1, 0, 0, 0, -1};
  const Rigid3d world_from_camera = Inverse(ToRigid(camera_from_world));
  Json rows = Rows(nerf_from_world * world_from_camera.rotation * kCameraFromOpenGl,
                   nerf_from_world * world_from_camera.translation);
  rows.push_back({0.0, 0.0, 0.0, 1.0});
  return rows;
}

bool HasMasks(const std::filesystem::path& out, const Model& model) {
  std::error_code missing;
  return std::filesystem::exists(MarkOf(out / kMasks), missing) &&
         std::ranges::all_of(model.views, [&](const View& view) {
           return std::filesystem::exists(out / kMasks / MaskNameOf(view.name), missing);
         });
}

}  // namespace

void WriteTransforms(const std::filesystem::path& out, const Model& model) {
  WriteTransformsFrom(out, model, WorldUp::kMinusY);
}

/// nerfstudio's world has z where COLMAP's has -y.
Mat3d NerfFromWorld(WorldUp up) {
  return up == WorldUp::kZ ? Identity<double, 3>() : Mat3d{1, 0, 0, 0, 0, 1, 0, -1, 0};
}

void WriteTransformsFrom(const std::filesystem::path& out, const Model& model, WorldUp up) {
  const std::string json = TransformsText(out, model, up, nullptr);
  WriteWholeFile(out / "sparse_pc.ply", EncodeTextPly(model, NerfFromWorld(up)));
  WriteWholeFile(out / "transforms.json", json);
}

std::string TransformsText(const std::filesystem::path& out, const Model& model, WorldUp up,
                           std::string (*depth_file_of)(const View&)) {
  const Mat3d nerf_from_world = NerfFromWorld(up);
  const bool shares_camera = model.cameras.size() == 1;
  Json root =
      shares_camera ? DescribeCamera(model.cameras.front()) : Json{{"camera_model", "OPENCV"}};
  root["applied_transform"] = Rows(nerf_from_world, {});
  root["ply_file_path"] = "sparse_pc.ply";
  Json& frames = root["frames"] = Json::array();
  const bool has_masks = HasMasks(out, model);
  for (const View& view : model.views) {
    Require(IsUtf8(view.name), "the name {} is not UTF-8; pass a model from UndistortPhotos",
            view.name);
    frames.push_back({{"file_path", "images/" + view.name},
                      {"transform_matrix", NerfFromCamera(nerf_from_world, view.camera_from_world)},
                      {"colmap_im_id", view.id}});
    if (has_masks) frames.back()["mask_path"] = "masks/" + MaskNameOf(view.name);
    if (depth_file_of != nullptr) frames.back()["depth_file_path"] = depth_file_of(view);
    if (!shares_camera) frames.back().update(DescribeCamera(model.cameras.at(view.camera)));
  }
  return root.dump(2) + '\n';
}

}  // namespace rayweld
