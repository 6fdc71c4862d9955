#include "rayweld/undistort.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "codecs/masks.h"
#include "export/undistort/cube_faces.h"
#include "export/undistort/image_folders.h"
#include "export/undistort/image_names.h"
#include "export/undistort/operator_mask.h"
#include "export/undistort/pinhole.h"
#include "image/fetched_image.h"
#include "image/orientation.h"
#include "image/resize/remap.h"
#include "math/lens_kinds.h"
#include "math/reprojection_errors.h"
#include "platform/input_file.h"
#include "rayweld/files.h"
#include "rayweld/image_io.h"
#include "rayweld/image_ops.h"
#include "rayweld/rig.h"
#include "runtime/memory.h"
#include "runtime/ordered_pipeline.h"
#include "runtime/run.h"

namespace rayweld {
namespace {

namespace fs = std::filesystem;

Camera Shrunk(const Camera& camera, int max_side_px, int side_multiple) {
  const int side = std::max(camera.width, camera.height);
  if (side <= max_side_px) return camera;
  const auto shrunk = [&](std::int64_t length) {
    return std::max<int>(1, length * max_side_px / side / side_multiple) * side_multiple;
  };
  Camera small = CentredCamera(Lens::kPinhole, shrunk(camera.width), shrunk(camera.height), 0);
  small.parameters[0] = camera.parameters[0] * small.width / camera.width;
  small.parameters[1] = camera.parameters[1] * small.height / camera.height;
  small.parameters[2] +=
      (camera.parameters[2] - (camera.width - 1) / 2.0) * small.width / camera.width;
  small.parameters[3] +=
      (camera.parameters[3] - (camera.height - 1) / 2.0) * small.height / camera.height;
  return small;
}

Image Upload(Context& context, const HostImage& photo) {
  Image input(context, photo.width, photo.height, photo.format);
  UploadBytes(context, photo.bytes.data(), input.mutable_view().row(0), photo.bytes.size());
  return input;
}

/// With `panorama_from_face`, the input is a panorama of any size and `source` one of its faces.
Image Remap(Context& context, const ImageView& input, const Camera& source,
            const std::optional<Mat3d>& panorama_from_face, const Pinhole& pinhole) {
  const Camera& camera = pinhole.camera;
  Image output(context, camera.width, camera.height, input.format);
  const Mat<double, 2, 2> per_pixel{1 / camera.parameters[0], 0, 0, 1 / camera.parameters[1]};
  const Mat<double, 2, 2> plane = Transpose(pinhole.turn) * per_pixel;
  const auto run = [&]<template <int> class Step>(const Camera& lens, const auto& from_offset) {
    const Intrinsics<float> k = Cast<float>(ToIntrinsics(lens));
    if (input.format == PixelFormat::kGrey8) {
      Run(context, Step<1>{input, output.mutable_view(), k, Cast<float>(from_offset)});
    } else {
      Run(context, Step<3>{input, output.mutable_view(), k, Cast<float>(from_offset)});
    }
  };
  if (panorama_from_face) {
    run.operator()<CutFromPanorama>(
        CentredCamera(Lens::kEquirectangular, input.width, input.height, 0),
        *panorama_from_face * Mat3d{plane[0], plane[1], 0, plane[2], plane[3], 0, 0, 0, 1});
  } else {
    run.operator()<RemoveDistortion>(source, plane);
  }
  return output;
}

void MoveView(const Camera& source, const Mat<double, 2, 2>& turn, const Camera& target,
              View& view) {
  const Rigid3d upright_from_source{
      .rotation = {turn[0], turn[1], 0, turn[2], turn[3], 0, 0, 0, 1}};
  view.camera_from_world = ToPose(upright_from_source * ToRigid(view.camera_from_world));
  view.velocity.reset();
  const Intrinsics<double> from = ToIntrinsics(source);
  const Intrinsics<double> to = ToIntrinsics(target);
  for (auto& [x, y] : view.pixels) {
    const Vec2d pixel = Project(to, Homogeneous(turn * OnPinholePlane(Unproject(from, {x, y}))));
    x = pixel[0];
    y = pixel[1];
  }
}

/// Resampling leaves grey edges, and a trainer takes any level but black as kept.
void MakeBlackAndWhite(std::span<std::uint8_t> mask, int least_white) {
  for (std::uint8_t& level : mask) level = level >= least_white ? 255 : 0;
}

/// Blackens what a smaller mask does.
void AddMask(const HostImage& small, HostImage& mask) {
  for (std::int64_t y = 0; y < mask.height; ++y) {
    const std::uint8_t* from = small.view().row(static_cast<int>(y * small.height / mask.height));
    std::uint8_t* to = mask.mutable_view().row(static_cast<int>(y));
    for (std::int64_t x = 0; x < mask.width; ++x) to[x] &= from[x * small.width / mask.width];
  }
}

/// One view of the result.
struct Picture {
  int view = 0;
  Pinhole pinhole;
  Camera camera;                     ///< The pinhole's, after any shrinking.
  std::vector<FetchedImage> images;  ///< One for each scale.
  std::vector<FetchedImage> masks;   ///< The same, or none.
};

/// One photo on its way through the pipeline.
struct Job {
  std::size_t index = 0;
  Photo photo;
  std::optional<HostImage> mask;
  std::vector<Picture> pictures;  ///< One, or the faces of a panorama.
};

class Undistorter {
 public:
  Undistorter(Context& context, const Model& model, const fs::path& photos, StagedFolder& out,
              const UndistortOptions& options)
      : context_(context),
        given_(model),
        faced_(SplitIntoFaces(model)),
        result_(faced_.model),
        out_(out),
        shared_mask_(options.mask),
        names_(UndistortedNames(result_, options.subfolders)),
        has_mask_(result_.views.size()),
        scales_(Scales(options)),
        max_side_px_(options.max_side_px.value_or(kMaxPhotoSide)),
        keeps_pinholes_(options.keeps_pinholes) {
    result_.cameras.clear();
    for (const View& view : model.views) {
      photos_.push_back(photos / view.name);
      masks_.push_back(options.masks ? FindMask(*options.masks, view.name) : std::nullopt);
    }
    StageFolders(out, kImages, scales_, names_, photos_);
    stage_ = out.Stage(kImages).parent_path();
    // A missing photo is found before the long work.
    for (const fs::path& photo : photos_) ParseFile(photo, [](const InputFile&) {});
    for (const View& view : model.views) {
      if (IsPanorama(model.cameras[view.camera]) && !operators_.contains(view.camera))
        operators_[view.camera] = FindOperatorMask(context, model, view.camera, photos);
    }
  }

  Job Read(std::size_t index) const {
    const fs::path& path = photos_[index];
    Job job{.index = index, .photo = ReadPhoto(path)};
    const HostImage& image = job.photo.image;
    const Camera& camera = given_.cameras[given_.views[index].camera];
    if (image.width != camera.width || image.height != camera.height) {
      Refuse("{}: the photo is {}x{} and its camera {}x{}; use the photos that made the model",
             path.string(), image.width, image.height, camera.width, camera.height);
    }
    job.mask = ReadMasks(job.photo, masks_[index], shared_mask_);
    if (job.mask) MakeBlackAndWhite(job.mask->bytes, 1);
    if (IsPanorama(camera)) {
      const HostImage& found = operators_.at(given_.views[index].camera);
      if (job.mask) {
        AddMask(found, *job.mask);
      } else {
        job.mask = found;
      }
    }
    return job;
  }

  /// Called for one photo at a time, in order.
  void Resample(Job& job) {
    const int multiple = *scales_.rbegin();
    const int orientation = job.photo.metadata.orientation;
    for (int view = faced_.first_views[job.index]; view < faced_.first_views[job.index + 1];
         ++view) {
      const auto whole = keeps_pinholes_ && multiple == 1 && !faced_.panorama_from_face[view]
                             ? AsWholePinhole(SourceOf(view), orientation)
                             : std::nullopt;
      const Pinhole pinhole = whole ? *whole : FitPinhole(SourceOf(view), orientation, multiple);
      const Camera camera = Shrunk(pinhole.camera, max_side_px_, multiple);
      const auto [entry, is_new] =
          cameras_.try_emplace({faced_.model.views[view].camera,
                                Orientation{orientation}.transposes(), pinhole.is_whole},
                               result_.cameras.size());
      if (is_new) result_.cameras.emplace_back(camera).id = cameras_.size();
      result_.views[view].camera = entry->second;
      is_turned_ |= orientation != 1 || faced_.panorama_from_face[view].has_value();
      job.pictures.push_back({.view = view, .pinhole = pinhole, .camera = camera});
    }
    const auto resample = [&](const HostImage& stored, std::vector<FetchedImage> Picture::* into) {
      const Image input = Upload(context_, stored);
      for (Picture& picture : job.pictures) picture.*into = AtEachScale(picture, input.view());
    };
    resample(job.photo.image, &Picture::images);
    if (job.mask) {
      if (!std::exchange(writes_masks_, true)) StageMasks();
      resample(*job.mask, &Picture::masks);
    }
    job.photo = {};
    job.mask.reset();
    context_.backend().Report(
        {"undistort", static_cast<std::int64_t>(job.index + 1), std::ssize(photos_)});
  }

  void Write(Picture& picture) {
    const std::string& name = names_[picture.view];
    for (std::size_t i = 0; const int scale : scales_) {
      WriteImage(stage_ / FolderFor(kImages, scale) / name, picture.images[i].view());
      if (!picture.masks.empty()) {
        MakeBlackAndWhite(picture.masks[i].bytes(), 128);
        WriteImage(stage_ / FolderFor(kMasks, scale) / MaskNameOf(name), picture.masks[i].view());
        has_mask_[picture.view] = 1;
      }
      ++i;
    }
    View& view = result_.views[picture.view];
    view.name = name;
    MoveView(SourceOf(picture.view), picture.pinhole.turn, picture.camera, view);
  }

  Model Finish() && {
    if (writes_masks_) {
      context_.backend().cpu().ForEach(static_cast<int>(names_.size()), [&](int view) {
        if (has_mask_[view] == 0) WriteWhiteMasks(view);
      });
    } else {
      StageFolders(out_, kMasks, {}, {}, photos_);
    }
    if (!RenumberRigs()) ForgetRigs(result_);
    DropObservationsBehind(faced_.model, result_);
    UpdatePointErrors(result_);
    return std::move(result_);
  }

 private:
  const Camera& SourceOf(int view) const {
    return faced_.model.cameras.at(faced_.model.views[view].camera);
  }

  /// Returns whether the rigs still hold, as they do if each camera has kept its axes.
  bool RenumberRigs() {
    for (Rig& rig : result_.rigs) {
      for (RigCamera& member : rig.cameras) {
        const auto found = cameras_.lower_bound({member.camera, false, false});
        if (is_turned_ || found == cameras_.end() || std::get<0>(found->first) != member.camera)
          return false;
        member.camera = found->second;
      }
    }
    return true;
  }

  std::vector<FetchedImage> AtEachScale(const Picture& picture, const ImageView& stored) {
    const Image full = picture.pinhole.is_whole
                           ? ToDevice(context_, stored)
                           : Remap(context_, stored, SourceOf(picture.view),
                                   faced_.panorama_from_face[picture.view], picture.pinhole);
    std::vector<FetchedImage> images;
    for (const int scale : scales_) {
      const int width = picture.camera.width / scale;
      const int height = picture.camera.height / scale;
      if (width == full.view().width && height == full.view().height) {
        images.emplace_back(context_, full);
      } else {
        images.emplace_back(context_, ResizeImage(context_, full.view(), width, height));
      }
    }
    return images;
  }

  void StageMasks() {
    std::vector<std::string> names(names_.size());
    std::ranges::transform(names_, names.begin(), MaskNameOf);
    std::vector<fs::path> inputs = photos_;
    for (const auto& mask : masks_) {
      if (mask) inputs.push_back(*mask);
    }
    StageFolders(out_, kMasks, scales_, names, inputs);
  }

  /// nerfstudio takes masks only if every image has one.
  void WriteWhiteMasks(int view) const {
    const Camera& camera = result_.cameras[result_.views[view].camera];
    for (const int scale : scales_) {
      HostImage white{camera.width / scale, camera.height / scale, PixelFormat::kGrey8};
      white.bytes.assign(PackedBytes(white.format, white.width, white.height), 255);
      WriteImage(stage_ / FolderFor(kMasks, scale) / MaskNameOf(names_[view]), white.view());
    }
  }

  Context& context_;
  const Model& given_;
  FacedModel faced_;
  Model result_;
  StagedFolder& out_;
  fs::path stage_;
  std::optional<fs::path> shared_mask_;
  std::map<int, HostImage> operators_;  ///< The mask of each camera of panoramas.
  // For each photo:
  std::vector<fs::path> photos_;
  std::vector<std::optional<fs::path>> masks_;
  // For each view of the result:
  std::vector<std::string> names_;
  std::vector<std::uint8_t> has_mask_;

  bool writes_masks_ = false;
  bool is_turned_ = false;
  std::set<int> scales_;
  int max_side_px_;
  bool keeps_pinholes_;
  /// By source camera, transposition and wholeness.
  std::map<std::tuple<int, bool, bool>, int> cameras_;
};

std::size_t PhotosInFlight(const Context& context, const Model& model) {
  const double budget_bytes = 150e6 * std::max(context.threads(), 8);
  double largest = 1;
  for (const Camera& camera : model.cameras) {
    largest = std::max(largest, 6.0 * camera.width * camera.height);
  }
  return static_cast<std::size_t>(std::clamp(budget_bytes / largest, 1.0, 2.0 * context.threads()));
}

}  // namespace

Model UndistortPhotos(Context& context, const Model& model, const fs::path& photos,
                      const fs::path& out, const UndistortOptions& options) {
  StagedFolder staged(out, {.foreign_files = ForeignFiles::kRefuse});
  Model result = UndistortPhotos(context, model, photos, staged, options);
  staged.Commit();
  return result;
}

Model UndistortPhotos(Context& context, const Model& model, const fs::path& photos,
                      StagedFolder& out, const UndistortOptions& options) {
  CheckUndistort(photos, out.folder(), options);
  Undistorter undistorter(context, model, photos, out, options);
  const auto read = [&](std::size_t index) { return undistorter.Read(index); };
  const auto resample = [&](Job job) {
    undistorter.Resample(job);
    return job;
  };
  const auto write = [&](Job job) {
    for (Picture& picture : job.pictures) undistorter.Write(picture);
  };
  RunInOrder(context.backend().cpu(), model.views.size(), PhotosInFlight(context, model), read,
             resample, write);
  return std::move(undistorter).Finish();
}

}  // namespace rayweld
