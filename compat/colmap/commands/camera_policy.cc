#include "commands/camera_policy.h"

#include <algorithm>

#include "rayweld/calibration.h"

namespace rayweld::stand_in {

CameraPolicy::CameraPolicy(Flags& flags)
    : focal_factor_(
          flags.Number("ImageReader.default_focal_length_factor").value_or(GuessFocalPx(1, 1))) {
  if (focal_factor_ <= 0) {
    Refuse("--ImageReader.default_focal_length_factor is {}; pass a positive number",
           focal_factor_);
  }
  if (flags.Switch("ImageReader.single_camera") == true) sharing_ = Sharing::kAll;
  if (flags.Switch("ImageReader.single_camera_per_folder") == true) sharing_ = Sharing::kByFolder;
  if (flags.Switch("ImageReader.single_camera_per_image") == true) sharing_ = Sharing::kNone;
  const int mode = flags.Integer("camera_mode").value_or(-1);
  if (mode < -1 || mode > 3) Refuse("--camera_mode is {}; pass 0 to 3", mode);
  if (mode >= 0) sharing_ = static_cast<Sharing>(mode);

  if (const auto model = flags.Text("ImageReader.camera_model")) {
    if (!FindLens(*model)) {
      std::string known;
      for (const LensDescription& lens : kLenses) known.append(" ").append(lens.name);
      Refuse("--ImageReader.camera_model {} is not supported; use one of{}", *model, known);
    }
    lens_ = *FindLens(*model);
    panoramas_ = lens_ == Lens::kEquirectangular ? Panoramas::kAll : Panoramas::kTagged;
  }
  if (const auto list = flags.Text("ImageReader.camera_params")) {
    try {
      parameters_ = ParseCameraParameters(*list, lens_);
    } catch (const Error& error) {
      Refuse("--ImageReader.camera_params: {}", error.what());
    }
  }
}

std::string CameraPolicy::GroupOf(const ExtractedPhoto& photo) const {
  if (sharing_ == Sharing::kAll) return "";
  if (sharing_ == Sharing::kByFolder) return std::filesystem::path(photo.name).parent_path();
  if (sharing_ == Sharing::kNone) return photo.name;
  return fmt::format("{}\n{}\n{}x{}\n{}", photo.metadata.make, photo.metadata.model, photo.width,
                     photo.height, photo.metadata.focal_px.value_or(0));
}

std::uint32_t CameraPolicy::CameraFor(Database& database, const ExtractedPhoto& photo) {
  if (photo.metadata.is_partial_panorama) {
    throw Error(ErrorKind::kUnreadableInput,
                "it is a part of a panorama or an unstitched one, which no camera model describes; "
                "export the whole sphere");
  }
  const auto [entry, is_new] = by_group_.try_emplace({GroupOf(photo), photo.metadata.is_panorama});
  Camera& camera = entry->second;
  if (is_new && photo.metadata.is_panorama) {
    camera = CentredCamera(Lens::kEquirectangular, photo.width, photo.height, 0);
    camera.has_focal_prior = true;
    camera.id = database.AddCamera(camera);
  } else if (is_new) {
    const double guess = focal_factor_ * std::max(photo.width, photo.height);
    camera =
        CentredCamera(lens_, photo.width, photo.height, photo.metadata.focal_px.value_or(guess));
    camera.has_focal_prior = photo.metadata.focal_px || !parameters_.empty();
    if (!parameters_.empty()) {
      std::ranges::copy(parameters_, camera.parameters.begin());
      CheckCalibration(camera, photo.name);
    }
    camera.id = database.AddCamera(camera);
  }
  if (camera.width != photo.width || camera.height != photo.height) {
    throw Error(ErrorKind::kUnreadableInput,
                fmt::format("it is {}x{}, and the camera that it must share is {}x{}; leave out "
                            "--ImageReader.single_camera",
                            photo.width, photo.height, camera.width, camera.height));
  }
  return camera.id;
}

}  // namespace rayweld::stand_in
