#include "sfm/refine/self_calibration.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "math/lens_kinds.h"
#include "sfm/refine/lens_uncertainty.h"
#include "sfm/thresholds.h"

namespace rayweld {
namespace {

double FocalOf(const Scene& scene, int image) { return scene.IntrinsicsOf(image).fx; }

bool IsRefuted(const Scene& scene, int camera) {
  const Camera& guess = scene.first_guess[camera];
  const double ratio = scene.capture.cameras[camera].parameters[0] / guess.parameters[0];
  return !(std::abs(std::log(ratio)) <
           (guess.has_focal_prior ? kRefutedMeasuredFocal : kRefutedGuessedFocal));
}

}  // namespace

int GiveOwnCamera(int image, Scene& scene) {
  int& camera = scene.capture.images[image].camera;
  scene.capture.cameras.push_back(scene.capture.cameras[camera]);
  scene.first_guess.push_back(scene.first_guess[camera]);
  scene.first_guess.back().has_focal_prior = false;
  camera = static_cast<int>(scene.capture.cameras.size()) - 1;
  return camera;
}

void Zoom(int camera, double factor, Scene& scene) {
  Camera& zoomed = scene.capture.cameras[camera];
  for (int i = 0; i < Describe(zoomed.lens).focal_count; ++i) zoomed.parameters[i] *= factor;
  zoomed.has_focal_prior = false;
  Camera& guess = scene.first_guess[camera];
  std::copy_n(zoomed.parameters.begin(), Describe(zoomed.lens).focal_count,
              guess.parameters.begin());
  guess.has_focal_prior = false;
}

void FreeAspectRatio(int index, Scene& scene) {
  const Lens lens = scene.capture.cameras[index].lens;
  if (lens != Lens::kSimpleRadial && lens != Lens::kRadial) return;
  for (Camera* camera : {&scene.capture.cameras[index], &scene.first_guess[index]}) {
    *camera = WithTwoFocalLengths(*camera);
  }
  scene.holds_tangential = true;
}

Vec2d PrincipalPoint(const Camera& camera) {
  const Intrinsics<double> k = ToIntrinsics(camera);
  return {k.cx, k.cy};
}

void SetPrincipalPoint(const Vec2d& pixel, Camera& camera) {
  if (IsPanorama(camera)) return;
  std::ranges::copy(pixel.entries, camera.parameters.begin() + Describe(camera.lens).focal_count);
}

std::vector<int> CountLensUsers(const Scene& scene) {
  std::vector<int> users(scene.capture.cameras.size());
  for (int image = 0; image < scene.images(); ++image) {
    if (scene.poses[image]) ++users[scene.OwnerOf(scene.CameraOf(image))];
  }
  return users;
}

std::vector<int> UndeterminedPrincipalPoints(const MapperContext& mapper, const Scene& scene) {
  if (!mapper.options.refine_principal_point) return {};
  const auto deviations = EstimateLensDeviations(mapper, scene, Calibrate::kEverything);
  const std::vector<int> users = CountLensUsers(scene);
  std::vector<double> least(deviations.size(), std::numeric_limits<double>::infinity());
  for (int image = 0; image < scene.images(); ++image) {
    if (!scene.poses[image]) continue;
    const int index = scene.CameraOf(image);
    const Camera& camera = scene.capture.cameras[index];
    const int cx = Describe(camera.lens).focal_count;
    const int owner = scene.OwnerOf(index);
    least[owner] =
        std::min(least[owner], std::hypot(deviations[index][cx], deviations[index][cx + 1]) /
                                   std::max(camera.width, camera.height));
  }
  std::vector<int> cameras;
  for (int index = 0; index < std::ssize(deviations); ++index) {
    const int owner = scene.OwnerOf(index);
    const double limit = users[owner] < kMinImagesForTrials ? kMaxLonePrincipalPointDeviation
                                                            : kMaxPrincipalPointDeviation;
    if (least[owner] > limit) cameras.push_back(index);
  }
  mapper.clock.Finish("lenses");
  return cameras;
}

std::vector<int> ResetUnsteadyPrincipalPoints(std::span<const Camera> earlier, Scene& scene) {
  std::vector<int> reset;
  std::vector<Vec2d> shifts(earlier.size());
  for (int index = 0; index < std::ssize(earlier); ++index) {
    Camera& camera = scene.capture.cameras[index];
    const Vec2d found = PrincipalPoint(camera);
    const Vec2d guess = PrincipalPoint(scene.first_guess[index]);
    const Vec2d centre{(camera.width - 1) / 2.0, (camera.height - 1) / 2.0};
    const double offset = std::max(Norm(found - guess), Norm(found - centre));
    if (Norm(found - PrincipalPoint(earlier[index])) <= kMaxPrincipalPointDrift * offset) continue;
    SetPrincipalPoint(guess, camera);
    shifts[index] = (guess - found) / camera.parameters[0];
    reset.push_back(index);
  }
  // Turning the images the other way undoes the shift, to first order.
  for (int image = 0; image < scene.images(); ++image) {
    const Vec2d shift = shifts[scene.CameraOf(image)];
    if (auto& pose = scene.poses[image]) {
      pose = Rigid3d{.rotation = RotationFromVector(Vec3d{shift[1], -shift[0], 0})} * *pose;
    }
  }
  return reset;
}

bool RefutesMeasuredFocal(const Scene& scene) {
  for (int camera = 0; camera < std::ssize(scene.first_guess); ++camera) {
    if (scene.first_guess[camera].has_focal_prior && IsRefuted(scene, camera)) return true;
  }
  return false;
}

bool ForgetRefutedPriors(Scene& scene) {
  bool forgot = false;
  for (int camera = 0; camera < std::ssize(scene.first_guess); ++camera) {
    if (!IsRefuted(scene, camera)) continue;
    Zoom(camera, 1, scene);
    forgot = true;
  }
  return forgot;
}

bool MergeCameras(const Capture& original, Scene& scene) {
  std::vector<int> images;
  for (int image = 0; image < scene.images(); ++image) {
    if (scene.poses[image]) images.push_back(image);
  }
  const auto key = [&](int image) {
    return std::pair(original.images[image].camera, FocalOf(scene, image));
  };
  std::ranges::stable_sort(images, {}, key);
  bool merged = false;
  for (auto begin = images.begin(); begin != images.end();) {
    // A run ends at a gap. One that spreads widely all the same is a smooth zoom, and stays apart.
    auto end = begin + 1;
    while (end != images.end() && key(*end).first == key(*begin).first &&
           key(*end).second < kSameFocalRatio * key(end[-1]).second) {
      ++end;
    }
    const int camera = scene.CameraOf(begin[(end - begin) / 2]);
    const bool is_tight = key(end[-1]).second < Square(kSameFocalRatio) * key(*begin).second;
    for (; is_tight && begin != end; ++begin) {
      merged = std::exchange(scene.capture.images[*begin].camera, camera) != camera || merged;
    }
    begin = end;
  }
  return merged;
}

void Reunite(const Capture& original, std::span<const int> cameras, Capture& capture) {
  for (std::size_t image = 0; image < capture.images.size(); ++image) {
    const int camera = original.images[image].camera;
    if (std::ranges::find(cameras, camera) != cameras.end()) capture.images[image].camera = camera;
  }
}

bool LensesChanged(const Capture& before, const Capture& after) {
  const auto corner = [](const Capture& capture, std::size_t image) {
    const Camera& camera = capture.cameras[capture.images[image].camera];
    Intrinsics<double> k = ToIntrinsics(camera);
    k.cx = camera.width / 2.0;
    k.cy = camera.height / 2.0;
    return Unproject(k, {});
  };
  int changed = 0;
  for (std::size_t image = 0; image < before.images.size(); ++image) {
    changed +=
        AngleBetween(corner(before, image), corner(after, image)) > kChangedCornerAngle ? 1 : 0;
  }
  return changed > kChangedImageShare * static_cast<double>(before.images.size());
}

}  // namespace rayweld
