// OpenCV's SIFT and brute-force matcher, with as many threads as rayweld has.
#include <opencv2/features2d.hpp>

#include "feature_inputs.h"

namespace rayweld::bench {
namespace {

void TimeSift(Run& run) {
  cv::setNumThreads(run.context().threads());
  HostImage frame = Frame("dense", kFullHd);
  const cv::Mat image(frame.height, frame.width, CV_8U, frame.bytes.data());
  const cv::Ptr<cv::SIFT> sift = cv::SIFT::create();
  std::vector<cv::KeyPoint> keypoints;
  cv::Mat descriptors;
  run.TimeOnHost([&](int) { sift->detectAndCompute(image, cv::noArray(), keypoints, descriptors); },
                 3);
  run.counters["features"] = static_cast<double>(keypoints.size());
}

/// Floats are OpenCV's fastest type here. Like rayweld, it searches back only from what passed the
/// ratio test.
void TimeMatch(Run& run) {
  constexpr int kCount = 8192;
  Context& context = run.context();
  cv::setNumThreads(context.threads());
  const FeatureSet features = MovedPairFeatures(context, kCount);
  std::vector<Descriptor> bytes = ToHost(context, features.descriptors);
  cv::Mat both;
  cv::Mat(2 * kCount, sizeof(Descriptor), CV_8U, bytes.data()).convertTo(both, CV_32F);
  const cv::Mat first = both.rowRange(0, kCount);
  const cv::Mat second = both.rowRange(kCount, 2 * kCount);
  const cv::BFMatcher matcher(cv::NORM_L2);
  std::vector<Match> matches;
  run.TimeOnHost(
      [&](int) {
        std::vector<std::vector<cv::DMatch>> forward;
        matcher.knnMatch(first, second, forward, 2);
        std::erase_if(forward, [](const std::vector<cv::DMatch>& two) {
          return two[0].distance >= MatchOptions().max_ratio * two[1].distance;
        });
        cv::Mat proposed;
        for (const auto& two : forward) proposed.push_back(second.row(two[0].trainIdx));
        std::vector<cv::DMatch> backward;
        matcher.match(proposed, first, backward);
        matches.clear();
        for (const cv::DMatch& back : backward) {
          const cv::DMatch& there = forward[back.queryIdx][0];
          if (back.trainIdx == there.queryIdx) matches.push_back({there.queryIdx, there.trainIdx});
        }
      },
      3);
  run.counters["matches"] = static_cast<double>(matches.size());
}

void AddCases() {
  AddCase("peer/opencv/sift/dense/1920x1080", Device::kCpu, TimeSift);
  AddCase("peer/opencv/match/8192", Device::kCpu, TimeMatch);
}

const Cases kCases(AddCases);

}  // namespace
}  // namespace rayweld::bench
