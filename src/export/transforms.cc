#include <fmt/format.h>

#include <iterator>
#include <nlohmann/json.hpp>

#include "math/rigid.h"
#include "rayweld/files.h"
#include "rayweld/undistort.h"
#include "runtime/require.h"

namespace rayweld {
namespace {

using Json = nlohmann::ordered_json;

/// nerfstudio's world has z where COLMAP's has -y.
constexpr Mat3d kNerfFromWorld{1, 0, 0, 0, 0, 1, 0, -1, 0};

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
Json NerfFromCamera(const Pose& camera_from_world) {
  constexpr Mat3d kCameraFromOpenGl{1, 0, 0, 0, -1, 0, 0, 0, -1};
  const Rigid3d world_from_camera = Inverse(ToRigid(camera_from_world));
  Json rows = Rows(kNerfFromWorld * world_from_camera.rotation * kCameraFromOpenGl,
                   kNerfFromWorld * world_from_camera.translation);
  rows.push_back({0.0, 0.0, 0.0, 1.0});
  return rows;
}

std::string PointCloud(const Model& model) {
  std::string text = fmt::format(
      "ply\nformat ascii 1.0\nelement vertex {}\n"
      "property float x\nproperty float y\nproperty float z\n"
      "property uint8 red\nproperty uint8 green\nproperty uint8 blue\nend_header\n",
      model.points.size());
  for (const Point& point : model.points) {
    const auto [x, y, z] = point.position;
    const Vec3f mapped = Cast<float>(kNerfFromWorld * Vec3d{x, y, z});
    fmt::format_to(std::back_inserter(text), "{} {} {} {}\n", mapped[0], mapped[1], mapped[2],
                   fmt::join(point.colour, " "));
  }
  return text;
}

}  // namespace

void WriteTransforms(const std::filesystem::path& out, const Model& model) {
  const bool shares_camera = model.cameras.size() == 1;
  Json root =
      shares_camera ? DescribeCamera(model.cameras.front()) : Json{{"camera_model", "OPENCV"}};
  root["applied_transform"] = Rows(kNerfFromWorld, {});
  root["ply_file_path"] = "sparse_pc.ply";
  Json& frames = root["frames"] = Json::array();
  for (const View& view : model.views) {
    frames.push_back({{"file_path", "images/" + view.name},
                      {"transform_matrix", NerfFromCamera(view.camera_from_world)},
                      {"colmap_im_id", view.id}});
    if (!shares_camera) frames.back().update(DescribeCamera(model.cameras.at(view.camera)));
  }
  WriteWholeFile(out / "sparse_pc.ply", PointCloud(model));
  WriteWholeFile(out / "transforms.json",
                 root.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
}

}  // namespace rayweld
