#include <algorithm>
#include <array>
#include <limits>

#include "arrays.h"
#include "models.h"
#include "rayweld/matching.h"
#include "rayweld/two_view.h"

namespace rayweld::python {
namespace {

SiftOptions ToSiftOptions(const nb::dict& given) {
  SiftOptions options;
  Keywords keywords(given);
  keywords.Choose("preset", options.preset, {"accurate", "fast"});
  keywords.Read("max_features", options.max_features);
  keywords.Read("threshold", options.threshold);
  keywords.Read("first_threshold", options.first_threshold);
  keywords.Read("octaves", options.octaves);
  keywords.Read("edge_limit", options.edge_limit);
  keywords.Read("min_scale_px", options.min_scale_px);
  keywords.Read("enlarge", options.enlarge);
  keywords.Read("initial_blur_px", options.initial_blur_px);
  keywords.Choose("norm", options.norm, {"root_sift", "l2"});
  keywords.Read("cell_width", options.cell_width);
  keywords.Read("float_white", options.float_white);
  keywords.RefuseOthers();
  return options;
}

void CheckSift(Session& session, const nb::dict& given) { session.Extractor(ToSiftOptions(given)); }

nb::tuple Extract(Session& session, const InputArray& image, const std::string& format,
                  const std::optional<InputArray>& mask, const nb::dict& given) {
  SiftOptions options = ToSiftOptions(given);
  const ImageView view = ImageOf(session, image, format);
  std::optional<ImageView> mask_view;
  if (mask) mask_view = ImageOf(session, *mask, "grey8");
  // The result keeps its whole slot, so a cap that means "all" must not decide the slot's size.
  const std::int64_t more_than_any = std::int64_t{view.width} * view.height + 1;
  options.max_features = std::min<std::int64_t>(options.max_features, more_than_any);

  const auto [keypoints, descriptors] = WithoutGil([&] {
    Context& context = session.context();
    SiftExtractor& extractor = session.Extractor(options);
    // Extraction writes the count and the flag, so they need not be cleared first.
    FeatureSet features{.capacity = options.max_features,
                        .counts = {context, 1},
                        .keypoints = {context, options.max_features},
                        .descriptors = {context, options.max_features},
                        .capped = {context, 1}};
    extractor.Extract(view, features, 0, mask_view);
    const int count = ToHost(context, features.counts).front();
    return std::pair(Deliver<float>(session, std::move(features.keypoints), count),
                     Deliver<std::uint8_t>(session, std::move(features.descriptors), count));
  });
  return nb::make_tuple(keypoints.ToDlpack(session), descriptors.ToDlpack(session));
}

nb::object MatchTwo(Session& session, const InputArray& first, const InputArray& second,
                    const nb::dict& given) {
  MatchOptions options;
  Keywords keywords(given);
  keywords.Read("max_ratio", options.max_ratio);
  keywords.Read("mutual", options.mutual);
  // Descriptors are copied into their slots as images with one in each row.
  const std::array rows{ImageOf(session, first, "grey8"), ImageOf(session, second, "grey8")};

  const Result matches = WithoutGil([&] {
    Context& context = session.context();
    const int capacity = std::max(rows[0].height, rows[1].height);
    FeatureSet features{.capacity = capacity,
                        .counts = ToDevice(context, std::array{rows[0].height, rows[1].height}),
                        .descriptors = {context, std::int64_t{2} * capacity}};
    for (int slot = 0; slot < 2; ++slot) {
      CopyImage(context, rows[slot],
                PackedView(features.descriptors.data() + slot * capacity, sizeof(Descriptor),
                           rows[slot].height, PixelFormat::kGrey8, Location::kDevice));
    }
    MatchSet set = MatchPairs(context, features, std::array{ImagePair{0, 1}}, options);
    return Deliver<int>(session, std::move(set.matches), ToHost(context, set.offsets).back());
  });
  return matches.ToDlpack(session);
}

RansacOptions ToRansacOptions(const nb::dict& given) {
  RansacOptions options;
  Keywords keywords(given);
  keywords.Read("max_error_px", options.max_error_px);
  keywords.Read("confidence", options.confidence);
  keywords.Read("max_trials", options.max_trials);
  keywords.Read("min_inliers", options.min_inliers);
  keywords.Read("seed", options.seed);
  keywords.RefuseOthers();
  return options;
}

nb::tuple Fit(Session& session, const PackedArray<float>& pixels, nb::handle kind,
              const nb::tuple& cameras, const nb::dict& given) {
  const RansacOptions options = ToRansacOptions(given);
  const auto model = static_cast<TwoViewModel>(
      IndexAmong(kind, "model", {"homography", "fundamental", "essential"}));
  std::array<Camera, 2> both;
  if (model == TwoViewModel::kEssential) {
    Require(cameras.size() == 2, "an essential matrix needs two cameras; pass both");
    both = {ToCamera(cameras[0], "first_camera"), ToCamera(cameras[1], "second_camera")};
  }
  const auto records = RecordsOf<Correspondence>(pixels);
  const Location location = LocationOf(session, InputArray(pixels));

  const auto [fit, inliers] = WithoutGil([&] {
    Context& context = session.context();
    const DeviceRecords input(context, records, location);
    TwoViewResult result;
    if (model == TwoViewModel::kHomography) {
      result = FindHomography(context, input.span(), options);
    } else if (model == TwoViewModel::kFundamental) {
      result = FindFundamental(context, input.span(), options);
    } else {
      result = FindEssential(context, input.span(), both[0], both[1], options);
    }
    return std::pair(result.fit,
                     Deliver<bool>(session, std::move(result.is_inlier), std::ssize(records)));
  });
  return nb::make_tuple(fit.inliers, inliers.ToDlpack(session), fit.matrix,
                        fit.second_from_first.rotation, fit.second_from_first.translation);
}

}  // namespace

void BindFeatures(nb::module_& module) {
  module.def("check_sift", CheckSift);
  module.def("extract", Extract, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("match", MatchTwo);
  module.def("fit", Fit);
}

}  // namespace rayweld::python
