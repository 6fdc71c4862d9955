// Renders six photos, and turns them into a COLMAP model.
//
//   example-reconstruct FOLDER
#include <rayweld/error.h>
#include <rayweld/model_io.h>
#include <rayweld/photos.h>
#include <rayweld/synthetic.h>

#include <cstdio>
#include <filesystem>

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::fputs("example-reconstruct: name a folder to write into\n", stderr);
    return 2;
  }
  const std::filesystem::path folder = argv[1];
  rayweld::Context context;
  const auto camera = rayweld::CentredCamera(rayweld::Lens::kSimpleRadial, 400, 300, 360);
  rayweld::RenderCapture(context, folder / "images", {.photos = 6, .cameras = {camera}});

  const auto result = rayweld::ReconstructPhotos(context, folder / "images", {.max_features = 800});
  if (result.failure) {
    std::fprintf(stderr, "example-reconstruct: %s\n", result.failure->c_str());
    return 1;
  }
  const rayweld::Model& model = result.models.front();
  rayweld::WriteModel(folder / "sparse/0", model);
  std::printf("%zu photos, %zu points\n", model.views.size(), model.points.size());
} catch (const rayweld::Error& error) {
  std::fprintf(stderr, "example-reconstruct: %s\n", error.what());
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "example-reconstruct: failed: %s\n", error.what());
  return 1;
}
