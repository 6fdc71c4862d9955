#include <bit>
#include <span>

#include "base/require.h"
#include "rayweld/image_ops.h"
#include "rayweld/synthetic.h"
#include "runtime/run.h"
#include "synthetic/render_steps.h"

namespace rayweld {
namespace {

synthetic::Eye EyeOf(const Camera& camera, const Pose& camera_from_world,
                     const RenderOptions& options) {
  // Further out, a float is too coarse for the finest flecks.
  constexpr double kMaxDistance = 1e4;
  const Intrinsics<double> intrinsics = ToIntrinsics(camera);
  const Rigid3d world_from_camera = Inverse(ToRigid(camera_from_world));
  Require(intrinsics.fx >= 1 && intrinsics.fy >= 1,
          "the camera's focal length is {}; pass 1 pixel or more", intrinsics.fx);
  Require(Norm(world_from_camera.translation) < kMaxDistance,
          "camera_from_world is not a pose within {} of the origin; pass one that is",
          kMaxDistance);
  Require(options.noise_levels >= 0, "noise_levels is {}; pass 0 or more", options.noise_levels);
  Require(options.blur_px >= 0, "blur_px is {}; pass 0 or more", options.blur_px);

  return {.village = {Random(options.seed).Bits(), options.houses, options.modern},
          .intrinsics = Cast<float>(intrinsics),
          .world_from_camera = {.rotation = Cast<float>(world_from_camera.rotation),
                                .translation = Cast<float>(world_from_camera.translation)},
          .shutter = Cast<float>(ToShutter(camera, options.velocity))};
}

}  // namespace

Image RenderDepth(Context& context, const Camera& camera, const Pose& camera_from_world,
                  const RenderOptions& options) {
  Image depths(context, camera.width, camera.height, PixelFormat::kGreyFloat);
  Run(context,
      synthetic::SampleDepths{EyeOf(camera, camera_from_world, options), depths.mutable_view()});
  return depths;
}

Image RenderPhoto(Context& context, const Camera& camera, const Pose& camera_from_world,
                  const RenderOptions& options) {
  const synthetic::Eye eye = EyeOf(camera, camera_from_world, options);
  // Noise that stood still from photo to photo would be matched.
  std::uint64_t noise_seed = eye.village.key;
  for (const auto mix : {std::span<const double>(camera_from_world.rotation),
                         std::span<const double>(camera_from_world.translation)}) {
    for (const double value : mix) {
      noise_seed = Scramble(noise_seed + std::bit_cast<std::uint64_t>(value));
    }
  }

  Image photo(context, camera.width, camera.height, PixelFormat::kRgb24);
  Buffer<synthetic::Sample> samples(context, std::int64_t{camera.width} * camera.height);
  Run(context, synthetic::SamplePixels{.eye = eye, .width = camera.width, .samples = samples});
  Run(context, synthetic::DevelopPixels{.eye = eye,
                                        .samples = samples,
                                        .noise_seed = noise_seed,
                                        .noise_levels = options.noise_levels,
                                        .photo = photo.mutable_view()});
  if (options.blur_px == 0) return photo;
  return GaussianBlur(context, photo.view(), {.sigma_px = options.blur_px});
}

}  // namespace rayweld
