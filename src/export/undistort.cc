#include "rayweld/undistort.h"

#include <algorithm>
#include <map>
#include <set>

#include "export/pinhole.h"
#include "image/orientation.h"
#include "image/remap.h"
#include "io/files.h"
#include "io/image_folder.h"
#include "math/reprojection_errors.h"
#include "rayweld/files.h"
#include "rayweld/image_io.h"
#include "rayweld/image_ops.h"
#include "runtime/ordered_pipeline.h"
#include "runtime/run.h"

namespace rayweld {
namespace {

namespace fs = std::filesystem;

/// 1, then the downscales.
std::set<int> Scales(const UndistortOptions& options) {
  std::set<int> scales{1};
  for (const int scale : options.downscales) {
    Require(scale == 2 || scale == 4 || scale == 8 || scale == 16,
            "a downscale is {}; pass 2, 4, 8 or 16", scale);
    scales.insert(scale);
  }
  return scales;
}

fs::path FolderFor(int scale) { return scale == 1 ? "images" : fmt::format("images_{}", scale); }

/// Trainers read JPEG and PNG. A format without loss stays without it.
std::vector<std::string> OutputNames(const Model& model) {
  std::set<std::string> taken;
  for (const View& view : model.views) taken.insert(view.name);
  std::vector<std::string> names;
  for (const View& view : model.views) {
    const std::string old = LowerCaseExtension(view.name);
    std::string& name = names.emplace_back(view.name);
    if (old == ".jpg" || old == ".jpeg" || old == ".png") continue;
    const bool exact = old.starts_with(".tif") || old == ".bmp" || old.starts_with(".p");
    const std::string extension = exact ? ".png" : ".jpg";
    name = fs::path(view.name).replace_extension(extension);
    for (std::string longer = view.name; !taken.insert(name).second;) name = longer += extension;
  }
  return names;
}

Camera Shrunk(const Camera& camera, int max_side_px, int side_multiple) {
  const int side = std::max(camera.width, camera.height);
  if (side <= max_side_px) return camera;
  const auto shrunk = [&](std::int64_t length) {
    return std::max<int>(1, length * max_side_px / side / side_multiple) * side_multiple;
  };
  Camera small = CentredCamera(Lens::kPinhole, shrunk(camera.width), shrunk(camera.height), 0);
  small.parameters[0] = camera.parameters[0] * small.width / camera.width;
  small.parameters[1] = camera.parameters[1] * small.height / camera.height;
  return small;
}

Image Remap(Context& context, const HostImage& photo, const Camera& source,
            const Pinhole& pinhole) {
  const Image input = ToDevice(context, photo.view());
  const Camera& camera = pinhole.camera;
  Image output(context, camera.width, camera.height, photo.format);
  const Intrinsics<float> lens = Cast<float>(ToIntrinsics(source));
  const Mat<double, 2, 2> per_pixel{1 / camera.parameters[0], 0, 0, 1 / camera.parameters[1]};
  const auto plane_from_offset = Cast<float>(Transpose(pinhole.turn) * per_pixel);
  if (photo.format == PixelFormat::kGrey8) {
    Run(context, RemoveDistortion<1>{input.view(), output.mutable_view(), lens, plane_from_offset});
  } else {
    Run(context, RemoveDistortion<3>{input.view(), output.mutable_view(), lens, plane_from_offset});
  }
  return output;
}

void MoveView(const Camera& source, const Mat<double, 2, 2>& turn, const Camera& target,
              View& view) {
  const Rigid3d upright_from_source{
      .rotation = {turn[0], turn[1], 0, turn[2], turn[3], 0, 0, 0, 1}};
  view.camera_from_world = ToPose(upright_from_source * ToRigid(view.camera_from_world));
  const Intrinsics<double> from = ToIntrinsics(source);
  const Intrinsics<double> to = ToIntrinsics(target);
  for (auto& [x, y] : view.pixels) {
    const Vec2d pixel = Project(to, Homogeneous(turn * Unproject(from, {x, y})));
    x = pixel[0];
    y = pixel[1];
  }
}

/// One photo on its way through the pipeline.
struct Job {
  std::size_t view = 0;
  Photo photo;
  Pinhole pinhole;
  Camera camera;                  ///< The pinhole's, after any shrinking.
  std::vector<HostImage> images;  ///< One for each scale.
};

class Undistorter {
 public:
  Undistorter(Context& context, const Model& model, const UndistortOptions& options)
      : context_(context),
        source_(model),
        result_(model),
        scales_(Scales(options)),
        max_side_px_(options.max_side_px.value_or(kMaxPhotoSide)) {
    result_.cameras.clear();
  }

  Job Read(const fs::path& photos, std::size_t view) const {
    const fs::path path = photos / source_.views[view].name;
    Job job{.view = view, .photo = ReadPhoto(path)};
    const HostImage& image = job.photo.image;
    const Camera& camera = SourceOf(job);
    if (image.width != camera.width || image.height != camera.height) {
      Refuse("{}: the photo is {}x{} and its camera {}x{}; use the photos that made the model",
             path.string(), image.width, image.height, camera.width, camera.height);
    }
    return job;
  }

  /// Called for one view at a time, in order.
  void Resample(Job& job) {
    const int multiple = *scales_.rbegin();
    const int orientation = job.photo.metadata.orientation;
    job.pinhole = FitPinhole(SourceOf(job), orientation, multiple);
    job.camera = Shrunk(job.pinhole.camera, max_side_px_, multiple);
    const auto [entry, is_new] = cameras_.try_emplace(
        {source_.views[job.view].camera, Orientation{orientation}.transposes()},
        result_.cameras.size());
    if (is_new) result_.cameras.emplace_back(job.camera).id = cameras_.size();
    result_.views[job.view].camera = entry->second;

    const Image full = Remap(context_, job.photo.image, SourceOf(job), job.pinhole);
    for (const int scale : scales_) {
      const int width = job.camera.width / scale;
      const int height = job.camera.height / scale;
      job.images.push_back(
          width == full.view().width && height == full.view().height
              ? ToHost(context_, full.view())
              : ToHost(context_, ResizeImage(context_, full.view(), width, height).view()));
    }
    job.photo = {};
    context_.backend().Report(
        {"undistort", static_cast<std::int64_t>(job.view + 1), std::ssize(source_.views)});
  }

  void Write(const Job& job, const fs::path& stage, const std::string& name) {
    for (std::size_t i = 0; const int scale : scales_) {
      WriteImage(stage / FolderFor(scale) / name, job.images[i++].view());
    }
    result_.views[job.view].name = name;
    MoveView(SourceOf(job), job.pinhole.turn, job.camera, result_.views[job.view]);
  }

  Model Finish() && {
    UpdatePointErrors(result_);
    return std::move(result_);
  }

 private:
  const Camera& SourceOf(const Job& job) const {
    return source_.cameras.at(source_.views[job.view].camera);
  }

  Context& context_;
  const Model& source_;
  Model result_;
  std::set<int> scales_;
  int max_side_px_;
  std::map<std::pair<int, bool>, int> cameras_;  ///< By source camera and transposition.
};

std::size_t PhotosInFlight(const Context& context, const Model& model) {
  constexpr double kBudgetBytes = 1.2e9;
  double largest = 1;
  for (const Camera& camera : model.cameras) {
    largest = std::max(largest, 6.0 * camera.width * camera.height);
  }
  return static_cast<std::size_t>(std::clamp(kBudgetBytes / largest, 1.0, 2.0 * context.threads()));
}

/// Stages the folders of images, retires those of other sizes, and returns what holds them all.
fs::path StageFolders(const Model& model, const fs::path& photos,
                      std::span<const std::string> names, const std::set<int>& scales,
                      StagedFolder& out) {
  for (const int scale : {1, 2, 4, 8, 16}) {
    const fs::path folder = FolderFor(scale);
    // A photo may be a link into it.
    const auto held = std::ranges::find_if(model.views, [&](const View& view) {
      return IsWithin(photos / view.name, out.folder() / folder);
    });
    if (scales.contains(scale)) {
      if (held != model.views.end()) CheckImageFolder(out.folder() / folder, photos / held->name);
      StageImageFolder(out, folder, names);
    } else if (held == model.views.end() && out.Wrote(MarkOf(folder))) {
      out.Retire(folder);
      out.Retire(MarkOf(folder));
    }
  }
  return out.Stage(FolderFor(1)).parent_path();
}

}  // namespace

void CheckUndistort(const fs::path& photos, const fs::path& out, const UndistortOptions& options) {
  Require(options.max_side_px.value_or(1) > 0, "max_side_px is {}; pass 1 or more",
          options.max_side_px.value_or(1));
  for (const int scale : Scales(options)) CheckImageFolder(out / FolderFor(scale), photos);
}

Model UndistortPhotos(Context& context, const Model& model, const fs::path& photos,
                      const fs::path& out, const UndistortOptions& options) {
  StagedFolder staged(out);
  Model result = UndistortPhotos(context, model, photos, staged, options);
  staged.Commit();
  return result;
}

Model UndistortPhotos(Context& context, const Model& model, const fs::path& photos,
                      StagedFolder& out, const UndistortOptions& options) {
  CheckUndistort(photos, out.folder(), options);
  const std::vector<std::string> names = OutputNames(model);
  const fs::path stage = StageFolders(model, photos, names, Scales(options), out);
  // A missing photo is found before the long work.
  for (const View& view : model.views) ParseFile(photos / view.name, [](const InputFile&) {});

  Undistorter undistorter(context, model, options);
  const auto read = [&](std::size_t view) { return undistorter.Read(photos, view); };
  const auto resample = [&](Job job) {
    undistorter.Resample(job);
    return job;
  };
  const auto write = [&](const Job& job) { undistorter.Write(job, stage, names[job.view]); };
  RunInOrder(context.backend().cpu(), names.size(), PhotosInFlight(context, model), read, resample,
             write);
  return std::move(undistorter).Finish();
}

}  // namespace rayweld
