#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "math/random.h"
#include "math/rigid.h"
#include "rayweld/files.h"
#include "rayweld/image_io.h"
#include "rayweld/synthetic.h"
#include "runtime/backend.h"
#include "runtime/require.h"

namespace rayweld {
namespace {

/// Where a camera looks, and from which side.
struct Shot {
  Vec3d target;
  double heading_deg;
  double pitch_deg;  ///< Below the horizon.
  double distance;
};

/// Shakes the shot as a hand would. Cameras whose axes all meet leave the focal length open.
Pose Take(const Shot& shot, Random& random) {
  const double heading = Radians(shot.heading_deg + random.Uniform(-1.5, 1.5));
  const double pitch = Radians(shot.pitch_deg + random.Uniform(-4, 4));
  const Vec3d forward{std::sin(heading) * std::cos(pitch), std::cos(heading) * std::cos(pitch),
                      -std::sin(pitch)};
  const Vec3d right{std::cos(heading), -std::sin(heading), 0};
  const Vec3d centre = shot.target - forward * (shot.distance * random.Uniform(0.93, 1.07));
  const Vec3d shake{random.Uniform(-2, 2), random.Uniform(-3, 3), random.Uniform(-4, 4)};
  const Mat3d rotation = RotationFromVector(shake * Radians(1)) *
                         Transpose(FromColumns(right, Cross(forward, right), forward));
  return ToPose({.rotation = rotation, .translation = -(rotation * centre)});
}

Shot OrbitShot(int index, int count) {
  return {.target = {0, 0, 0.8},
          .heading_deg = index * std::min(10.0, 360.0 / count) - 40,
          .pitch_deg = 38,
          .distance = 13};
}

/// Lanes run to and fro over a square. The spacing keeps a photo from overlapping over 60 others.
Shot SurveyShot(int index, int count) {
  constexpr double kStep = 3.6;
  constexpr double kLaneGap = 6.5;
  const int per_lane = static_cast<int>(std::ceil(std::sqrt(count * kLaneGap / kStep)));
  const int lane = index / per_lane;
  const int place = lane % 2 == 0 ? index % per_lane : per_lane - 1 - index % per_lane;
  const double x = place * kStep;
  const double y = lane * kLaneGap + 1.5 * std::sin(x / 9);
  return {.target = {x, y, 0},
          .heading_deg = 30 * std::sin(x / 17 + y / 23),
          .pitch_deg = 56,
          .distance = 15};
}

}  // namespace

Model PlanCapture(const CaptureOptions& options) {
  constexpr int kMaxPhotos = 1'000'000;
  const int count = options.photos;
  Require(count > 0 && count <= kMaxPhotos, "photos is {}; pass 1 to {}", count, kMaxPhotos);
  const bool survey = options.path == CameraPath::kSurvey;
  Random random(options.render.seed);
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (int i = 1; survey && i < count; ++i) std::swap(order[i], order[random.Below(i + 1)]);

  Model truth{.cameras = {options.camera}};
  for (int i = 0; i < count; ++i) {
    const Shot shot = survey ? SurveyShot(order[i], count) : OrbitShot(order[i], count);
    truth.views.push_back({.id = static_cast<std::uint32_t>(i + 1),
                           .name = fmt::format("{:04}.jpg", i),
                           .camera_from_world = Take(shot, random)});
  }
  return truth;
}

Model RenderCapture(Context& context, const std::filesystem::path& folder,
                    const CaptureOptions& options) {
  Model truth = PlanCapture(options);
  PrepareOutputFolder(folder);
  for (int first = 0; first < options.photos; first += context.threads()) {
    const int count = std::min(context.threads(), options.photos - first);
    std::vector<HostImage> photos(count);
    for (int i = 0; i < count; ++i) {
      const Pose& pose = truth.views[first + i].camera_from_world;
      photos[i] =
          ToHost(context, RenderPhoto(context, options.camera, pose, options.render).view());
    }
    context.backend().cpu().ForEach(count, [&](int i) {
      WriteImage(folder / truth.views[first + i].name, photos[i].view(), {.jpeg_quality = 90});
    });
    context.backend().Report({.stage = "render", .done = first + count, .total = options.photos});
  }
  return truth;
}

}  // namespace rayweld
