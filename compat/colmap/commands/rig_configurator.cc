#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "call.h"
#include "commands/eigen_poses.h"
#include "commands/mapper_folder.h"
#include "database/load.h"
#include "database/rigs.h"
#include "rayweld/model_io.h"
#include "rayweld/output_folder.h"
#include "rayweld/rig.h"

namespace rayweld::stand_in {
namespace {

Pose Compose(const Pose& c_from_b, const Pose& b_from_a) {
  return PoseOf(TurnOf(c_from_b) * TurnOf(b_from_a),
                TurnOf(c_from_b) * ToVector(b_from_a.translation) + ToVector(c_from_b.translation));
}

Pose Inverted(const Pose& pose) {
  return PoseOf(TurnOf(pose).inverse(), TurnOf(pose).inverse() * -ToVector(pose.translation));
}

/// A model, and its view of each image of a capture that it has.
class PlacedImages {
 public:
  PlacedImages(Model model, const Capture& capture)
      : model_(std::move(model)), frames_(capture.frames.size()) {
    std::map<std::string, int> views;
    for (int i = 0; const View& view : model_.views) views[view.name] = i++;
    for (const MapperImage& image : capture.images) {
      const auto view = views.find(image.name);
      if (view != views.end() && image.frame) frames_[*image.frame][image.camera] = view->second;
    }
  }

  /// Takes from the model the poses and lenses that the configuration leaves open.
  void Complete(const RigConfiguration& configured, CaptureRig& rig,
                std::vector<Camera>& cameras) const {
    for (std::size_t i = 0; i < rig.cameras.size(); ++i) {
      Mount& mount = rig.cameras[i];
      if (i > 0 && !mount.camera_from_rig)
        mount.camera_from_rig = MeanPose(mount.camera, rig.cameras.front().camera);
      const auto frame = std::ranges::find_if(
          frames_, [&](const Frame& each) { return each.contains(mount.camera); });
      if (frame == frames_.end() || configured.cameras[i].lens || configured.cameras[i].calibration)
        continue;
      const Camera& placed = model_.cameras[model_.views[frame->at(mount.camera)].camera];
      Camera& camera = cameras[mount.camera];
      if (placed.width != camera.width || placed.height != camera.height) continue;
      camera.lens = placed.lens;
      camera.parameters = placed.parameters;
      camera.has_focal_prior = true;
    }
  }

  /// The model with the capture's rigs. The first camera of a frame places the others.
  Model Mounted(const Capture& capture) && {
    std::map<int, int> cameras;  // The model's, by the capture's.
    for (const CaptureRig& given : capture.rigs) {
      Rig& rig =
          model_.rigs.emplace_back(Rig{.id = static_cast<std::uint32_t>(model_.rigs.size() + 1)});
      for (const Mount& mount : given.cameras) {
        if (!mount.camera_from_rig && !rig.cameras.empty()) continue;
        cameras[mount.camera] = AddCamera(capture.cameras[mount.camera]);
        rig.cameras.push_back({cameras[mount.camera], mount.camera_from_rig.value_or(Pose())});
      }
    }
    for (std::size_t frame = 0; frame < frames_.size(); ++frame) {
      std::optional<Pose> rig_from_world;
      for (const Mount& mount : capture.rigs[capture.frames[frame].rig].cameras) {
        if (!cameras.contains(mount.camera) || !frames_[frame].contains(mount.camera)) continue;
        View& view = model_.views[frames_[frame][mount.camera]];
        const Pose camera_from_rig = mount.camera_from_rig.value_or(Pose());
        if (!rig_from_world) {
          rig_from_world = Compose(Inverted(camera_from_rig), view.camera_from_world);
          model_.frames.push_back(capture.frames[frame]);
        }
        view.camera = cameras[mount.camera];
        view.camera_from_world = Compose(camera_from_rig, *rig_from_world);
        view.frame = model_.frames.size() - 1;
      }
    }
    return std::move(model_);
  }

 private:
  using Frame = std::map<int, int>;  ///< Views, by the capture's camera.

  std::optional<Pose> MeanPose(int camera, int reference) const {
    Eigen::Vector4d turns = Eigen::Vector4d::Zero();
    Eigen::Vector3d shifts = Eigen::Vector3d::Zero();
    int count = 0;
    for (const Frame& frame : frames_) {
      if (!frame.contains(camera) || !frame.contains(reference)) continue;
      const Pose pose = Compose(model_.views[frame.at(camera)].camera_from_world,
                                Inverted(model_.views[frame.at(reference)].camera_from_world));
      const Eigen::Vector4d turn = TurnOf(pose).coeffs();
      turns += (turns.dot(turn) < 0 ? -1 : 1) * turn;
      shifts += ToVector(pose.translation);
      ++count;
    }
    if (count == 0) return std::nullopt;
    return PoseOf(Eigen::Quaterniond(turns).normalized(), shifts / count);
  }

  /// In place of the one of its id.
  int AddCamera(const Camera& camera) {
    auto place = std::ranges::find(model_.cameras, camera.id, &Camera::id);
    if (place == model_.cameras.end()) place = model_.cameras.emplace(place);
    *place = camera;
    return static_cast<int>(place - model_.cameras.begin());
  }

  Model model_;
  std::vector<Frame> frames_;
};

/// Cameras that came from one get ids of their own, and those that were merged go.
void StoreCameras(Database& database, std::span<const ImageRow> images, Capture& capture) {
  std::set<std::uint32_t> kept;
  for (Camera& camera : capture.cameras) {
    if (kept.contains(camera.id)) camera.id = database.AddCamera(camera);
    database.SetCamera(camera);
    kept.insert(camera.id);
  }
  for (std::size_t i = 0; i < images.size(); ++i)
    database.SetCameraOf(images[i], capture.cameras[capture.images[i].camera].id);
  for (const ImageRow& image : images) {
    if (kept.insert(image.camera_id).second) database.RemoveCamera(image.camera_id);
  }
}

}  // namespace

void ConfigureRigs(Call& call) {
  const auto database_path = call.flags.RequiredPath("database_path");
  const auto configuration_path = call.flags.RequiredPath("rig_config_path");
  const auto input = call.flags.Text("input_path");
  const auto output = call.flags.Text("output_path");
  call.FinishFlags();
  if (output && !input) Refuse("--output_path needs the model of --input_path; add that");
  if (output) CheckModelFolder(*output);

  std::vector<RigConfiguration> rigs = ReadRigConfigurations(configuration_path);
  Database database(database_path, Sqlite::Mode::kExisting);
  const std::vector<ImageRow> images = database.Images();
  Capture capture = DescribeCameras(database, images);
  ApplyRigConfigurations(rigs, capture);
  std::optional<PlacedImages> placed;
  if (input) {
    Model model = ReadModel(*input);
    ForgetRigs(model);
    placed.emplace(std::move(model), capture);
    std::erase_if(rigs, [](const RigConfiguration& rig) { return rig.cameras.size() < 2; });
    for (std::size_t i = 0; i < rigs.size(); ++i)
      placed->Complete(rigs[i], capture.rigs[i], capture.cameras);
  }
  for (const CaptureRig& rig : capture.rigs) {
    if (std::ranges::any_of(rig.cameras,
                            [](const Mount& mount) { return mount.baseline_m.has_value(); })) {
      call.Warn(
          "a database cannot hold a translation without a rotation, so the model will not be "
          "in metres; add cam_from_rig_rotation, or use `rayweld reconstruct --rig`");
    }
  }
  StoreCameras(database, images, capture);
  WriteRigs(database.sqlite(), images, capture);
  if (output && placed)
    WriteChangedModel(call, input.value(), *output, std::move(*placed).Mounted(capture));
  database.Commit();
  call.console.Say(
      fmt::format("Configured {} rigs with {} frames", capture.rigs.size(), capture.frames.size()));
}

}  // namespace rayweld::stand_in
