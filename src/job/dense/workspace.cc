#include "job/dense/workspace.h"

#include "export/undistort/image_folders.h"
#include "formats/colmap/dense_maps.h"
#include "platform/input_file.h"
#include "rayweld/image_io.h"
#include "runtime/memory.h"

namespace rayweld {

namespace fs = std::filesystem;

fs::path Workspace::MaskOf(int view) const {
  return folder_ / kMasks / MaskNameOf(model_.views[view].name);
}

fs::path Workspace::MapName(std::string_view kind, int view) const {
  return fmt::format("stereo/{}_maps/{}.{}.bin", kind, model_.views[view].name,
                     is_photometric_ ? "photometric" : "geometric");
}

void Workspace::StageMaps(StagedFolder& out) const {
  for (int view = 0; view < std::ssize(model_.views); ++view) {
    for (const char* kind : {"depth", "normal"}) out.Stage(MapName(kind, view));
  }
}

dense::ViewPixels Workspace::ReadPixels(int view) const {
  const auto photo = std::make_shared<Photo>(ReadPhoto(ImageOf(view)));
  const Camera& camera = CameraOf(view);
  if (photo->image.width != camera.width || photo->image.height != camera.height) {
    Refuse("{}: the image is {}x{} and its camera {}x{}; undistort the photos again",
           ImageOf(view).string(), photo->image.width, photo->image.height, camera.width,
           camera.height);
  }
  photo->alpha =
      ReadMask(*photo, fs::exists(MaskOf(view)) ? std::optional(MaskOf(view)) : std::nullopt);
  return {photo->image.view(), photo->alpha ? std::optional(photo->alpha->view()) : std::nullopt,
          photo};
}

void Workspace::WriteMaps(int view, std::span<const float> depths,
                          std::span<const float> normals) const {
  const Camera& camera = CameraOf(view);
  colmap::WriteDenseMap(folder_ / MapName("depth", view), {camera.width, camera.height, 1}, depths);
  colmap::WriteDenseMap(folder_ / MapName("normal", view), {camera.width, camera.height, 3},
                        normals);
}

std::function<DepthMap()> Workspace::ReadMaps(Context& context, int view) const {
  const Camera& camera = CameraOf(view);
  const auto read = [&](std::string_view kind, PixelFormat format) {
    const auto values = std::make_shared<HostArray<float>>(colmap::ReadDenseMap(
        folder_ / MapName(kind, view), {camera.width, camera.height, Describe(format).samples}));
    return [&context, &camera, format, values] {
      Image image(context, camera.width, camera.height, format);
      UploadBytes(context, values->data(), image.mutable_view().data,
                  values->size() * sizeof(float));
      return image;
    };
  };
  const auto depths = read("depth", PixelFormat::kGreyFloat);
  const auto normals = read("normal", PixelFormat::kRgbFloat);
  return [depths, normals] {
    DepthMap map{depths()};
    map.normals = normals();
    return map;
  };
}

}  // namespace rayweld
