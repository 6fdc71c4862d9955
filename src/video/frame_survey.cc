#include "video/frame_survey.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "image/sphere/panorama_pixels.h"
#include "math/lens.h"
#include "math/rank.h"
#include "rayweld/image_ops.h"
#include "rayweld/matching.h"
#include "rayweld/sift.h"
#include "rayweld/video.h"
#include "runtime/backend.h"

namespace rayweld {
namespace {

constexpr int kSharpnessSide = 960;
constexpr int kMotionSide = 320;
constexpr int kFeatures = 256;
constexpr int kMinMatches = 12;
/// A panorama counts as so many pictures side by side, and gets as many times the features.
constexpr int kPicturesInPanorama = 3;
/// In lengths of the longer side.
constexpr double kAnchorReach = 0.03;

/// The geometric mean of the gradient's energy along each axis, since motion blurs only one.
double Sharpness(const ImageView& grey) {
  double across = 0;
  double down = 0;
  for (int y = 1; y < grey.height; ++y) {
    const std::uint8_t* row = grey.row(y);
    const std::uint8_t* above = grey.row(y - 1);
    int row_across = 0;
    int row_down = 0;
    for (int x = 1; x < grey.width; ++x) {
      row_across += (row[x] - row[x - 1]) * (row[x] - row[x - 1]);
      row_down += (row[x] - above[x]) * (row[x] - above[x]);
    }
    across += row_across;
    down += row_down;
  }
  return std::sqrt(across * down);
}

/// Measures each frame against an anchor, which moves on only once the picture has really moved.
class Odometer {
 public:
  Odometer(Context& context, bool is_panoramic)
      : context_(context),
        pictures_(is_panoramic ? kPicturesInPanorama : 1),
        features_(AllocateFeatures(context, 2, pictures_ * kFeatures)),
        extractor_(context, {.preset = SiftPreset::kFast, .max_features = features_.capacity}) {}

  double Add(const ImageView& frame) {
    const int side = std::max(frame.width, frame.height);
    const int small_side = std::min(side, pictures_ * kMotionSide);
    const Image small = ResizeImage(context_, frame, std::max(1, frame.width * small_side / side),
                                    std::max(1, frame.height * small_side / side));
    const int slot = 1 - anchor_;
    extractor_.Extract(small.view(), features_, slot);
    const std::vector<int> counts = ToHost(context_, features_.counts);
    if (counts[slot] < kMinMatches) return travel_;

    bool moves_anchor = counts[anchor_] < kMinMatches;
    if (const std::optional<double> shift_px = ShiftFromAnchor(small.view())) {
      const double shift = pictures_ * *shift_px / small_side;
      travel_ = std::max(travel_, anchor_travel_ + shift);
      moves_anchor = shift > kAnchorReach;
      is_lost_ = false;
    } else if (!moves_anchor) {
      // One frame may only be blurred. After two, the anchor is out of sight.
      travel_ += kAnchorReach;
      moves_anchor = is_lost_;
      is_lost_ = true;
    }
    if (moves_anchor) {
      anchor_ = slot;
      anchor_travel_ = travel_;
    }
    return travel_;
  }

 private:
  /// Above the median, since the middle of the picture stands still when the camera circles it.
  std::optional<double> ShiftFromAnchor(const ImageView& frame) {
    const MatchSet set = MatchPairs(
        context_, features_, std::array{ImagePair{anchor_, 1 - anchor_}}, {.max_ratio = 0.7F});
    const int count = ToHost(context_, set.offsets).back();
    if (count < kMinMatches) return std::nullopt;
    const std::vector<Keypoint> keypoints = ToHost(context_, features_.keypoints);
    const Intrinsics<double> sphere =
        ToIntrinsics(CentredCamera(Lens::kEquirectangular, frame.width, frame.height, 0));
    std::vector<double> shifts;
    for (const Match& match : ToHost(context_, set.matches.span().subspan(0, count))) {
      const Keypoint& from = keypoints[anchor_ * features_.capacity + match.first];
      const Keypoint& to = keypoints[(1 - anchor_) * features_.capacity + match.second];
      shifts.push_back(pictures_ == 1
                           ? std::hypot(to.x - from.x, to.y - from.y)
                           : Norm(Miss(sphere, Unproject(sphere, {from.x, from.y}), {to.x, to.y})));
    }
    return Ranked(shifts, count * 3 / 4);
  }

  Context& context_;
  int pictures_;
  FeatureSet features_;
  SiftExtractor extractor_;
  int anchor_ = 1;
  double anchor_travel_ = 0;
  double travel_ = 0;
  bool is_lost_ = false;
};

}  // namespace

FrameSurvey SurveyFrames(Context& context, const std::filesystem::path& video) {
  VideoReader reader(video, {.format = PixelFormat::kGrey8,
                             .max_side_px = kSharpnessSide,
                             .hardware = ChooseVideoHardware(context, video)});
  HostImage frame{.width = reader.size().width, .height = reader.size().height};
  frame.bytes.resize(PackedBytes(frame.format, frame.width, frame.height));
  std::optional<Odometer> odometer;
  bool is_panoramic = false;
  double earlier_travel = 0;
  FrameSurvey survey;
  while (reader.Read(frame.mutable_view())) {
    // The first frames may be black, or have a blank wall at their seam.
    if (!is_panoramic && ClosesIntoSphere(frame.view())) {
      is_panoramic = true;
      odometer.reset();
      if (!survey.frames.empty()) earlier_travel = survey.frames.back().travel;
    }
    if (!odometer) odometer.emplace(context, is_panoramic);
    survey.frames.push_back(
        {earlier_travel + odometer->Add(frame.view()), Sharpness(frame.view())});
    context.backend().Report({.stage = "scan video", .done = std::ssize(survey.frames)});
  }
  survey.damage = reader.damage();
  survey.hardware_problem = reader.hardware_problem();
  return survey;
}

}  // namespace rayweld
