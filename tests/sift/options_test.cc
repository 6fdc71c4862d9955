// What each option does, and which inputs are accepted.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "math/host_device.h"
#include "rayweld/feature_downloader.h"
#include "sift/sift_test.h"

namespace rayweld {
namespace {

class SiftOptionsTest : public SiftTest {
 protected:
  HostFeatures With(const SiftOptions& options) { return Extract(texture.view(), options); }

  HostImage texture = Texture(161, 120);
};
RAYWELD_ON_EVERY_BACKEND(SiftOptionsTest);

TEST_P(SiftOptionsTest, AHigherThresholdGivesFewerFeatures) {
  for (SiftOptions options : kVariants) {
    int more = std::numeric_limits<int>::max();
    for (const float threshold : {0.0F, 2.0F, 3.0F, 5.0F}) {
      options.threshold = threshold;
      EXPECT_LT(With(options).size(), std::exchange(more, With(options).size())) << threshold;
    }
  }
}

TEST_P(SiftOptionsTest, TheFirstOctaveMayHaveItsOwnThreshold) {
  const auto in_first = [&](float threshold) {
    return With({.threshold = threshold, .octaves = 1}).size();
  };
  ASSERT_LT(in_first(4), in_first(1));
  EXPECT_EQ(With({.threshold = 1, .first_threshold = 4}).size(),
            With({.threshold = 1}).size() - in_first(1) + in_first(4));
}

TEST_P(SiftOptionsTest, MoreOctavesAndEnlargementGiveMore) {
  for (const SiftPreset preset : {SiftPreset::kAccurate, SiftPreset::kFast}) {
    const auto count = [&](int octaves) {
      return With({.preset = preset, .octaves = octaves}).size();
    };
    EXPECT_LT(count(1), count(2));
    EXPECT_LT(count(2), count(3));
    EXPECT_LT(count(99), With({.preset = preset, .enlarge = true}).size());
  }
}

TEST_P(SiftOptionsTest, MoreInitialBlurGivesFewerFeatures) {
  for (SiftOptions options : kVariants) {
    options.threshold = 2;
    int more = std::numeric_limits<int>::max();
    for (const float blur : {2.0F, 3.0F, 4.0F}) {
      options.initial_blur_px = blur;
      EXPECT_LT(With(options).size(), std::exchange(more, With(options).size())) << blur;
    }
  }
}

TEST_P(SiftOptionsTest, KeepsToTheEdgeLimitAndThreshold) {
  FeatureSet set = AllocateFeatures(context(), 1, 1000);
  set.details = Buffer<KeypointDetail>(context(), 1000);
  SiftExtractor(context(), {.threshold = 2, .edge_limit = 2}).Extract(texture.view(), set, 0);
  const int count = Download(context(), set).size();
  EXPECT_GT(count, 20);
  EXPECT_LT(count, With({.threshold = 2}).size());
  for (const KeypointDetail& detail : ToHost(context(), set.details.span().subspan(0, count))) {
    EXPECT_LE(detail.edgeness, 4.5F);  // (2 + 1)^2 / 2
    EXPECT_GE(std::abs(detail.contrast), 2);
  }
}

TEST_P(SiftOptionsTest, DropsExactlyTheScalesBelowTheLowest) {
  HostFeatures all = With({});
  std::erase_if(all.keypoints, [](const Keypoint& keypoint) { return keypoint.scale < 3; });
  ASSERT_GT(all.size(), 5);
  EXPECT_EQ(With({.min_scale_px = 3}).size(), all.size());
}

TEST_P(SiftOptionsTest, TheCapKeepsTheStrongestAndSaysSo) {
  for (SiftOptions options : kVariants) {
    const HostFeatures all = With(options);
    ASSERT_GT(all.size(), 101);
    EXPECT_FALSE(all.capped);
    EXPECT_TRUE(std::ranges::is_sorted(all.keypoints, std::greater(), &Keypoint::response));
    for (const int cap : {1, 100, all.size() - 1, all.size()}) {
      HostFeatures strongest = all;
      strongest.keypoints.resize(cap);
      strongest.descriptors.resize(cap);
      strongest.capped = cap < all.size();
      options.max_features = cap;
      EXPECT_TRUE(With(options) == strongest) << cap;
    }
  }
}

TEST_P(SiftOptionsTest, AMaskRemovesExactlyTheFeaturesUnderIt) {
  HostImage mask = texture;
  for (std::size_t i = 0; i < mask.bytes.size(); ++i) mask.bytes[i] = i % mask.width < 70 ? 0 : 1;
  HostFeatures expected = With({.enlarge = true});
  std::erase_if(expected.keypoints, [](const Keypoint& keypoint) { return keypoint.x < 69.5F; });
  const HostFeatures masked =
      Download(context(), SiftExtractor(context(), {.enlarge = true})
                              .Extract(std::array{texture.view()}, std::array{mask.view()}));
  ASSERT_GT(masked.size(), 50);
  expected.descriptors = masked.descriptors;
  EXPECT_TRUE(masked == expected);
}

TEST_P(SiftOptionsTest, RootSiftIsTheRootOfL2) {
  const HostFeatures root = With({});
  const HostFeatures l2 = With({.norm = DescriptorNorm::kL2});
  ASSERT_EQ(root.size(), l2.size());
  for (int i = 0; i < root.size(); ++i) {
    double sum = 0;
    double squares = 0;
    for (const int byte : l2.descriptors[i].bytes) {
      sum += byte;
      squares += byte * byte;
    }
    EXPECT_NEAR(std::sqrt(squares), 512, 2);  // Rounding to bytes, here and below.
    for (int k = 0; k < 128; ++k) {
      ASSERT_NEAR(Square(root.descriptors[i].bytes[k] / 512.0) * sum, l2.descriptors[i].bytes[k],
                  3);
    }
  }
}

TEST_P(SiftOptionsTest, FindsNothingInAFlatImageOfAnySize) {
  for (SiftOptions options : kVariants) {
    options.threshold = 0;
    for (const auto& [width, height] :
         {std::pair{1, 1}, {1, 70}, {70, 1}, {5, 5}, {10, 11}, {65, 33}}) {
      for (const std::uint8_t level : {0, 255}) {
        const HostImage flat{.width = width,
                             .height = height,
                             .bytes = std::vector(static_cast<std::size_t>(width) * height, level)};
        EXPECT_TRUE(Extract(flat.view(), options) == HostFeatures{}) << width << "x" << height;
      }
    }
  }
}

TEST_P(SiftOptionsTest, IgnoresPitchAlignmentAndLocation) {
  constexpr int kPitch = 173;
  std::vector<std::uint8_t> padded(1 + static_cast<std::size_t>(kPitch) * texture.height, 255);
  for (int y = 0; y < texture.height; ++y) {
    std::memcpy(&padded[1 + y * kPitch], texture.view().row(y), texture.width);
  }
  ImageView view = texture.view();
  view.data = &padded[1];
  view.pitch_bytes = kPitch;
  EXPECT_TRUE(Extract(view) == With({}));
  const Buffer<std::uint8_t> on_device = ToDevice(context(), padded);
  view.data = on_device.data() + 1;
  view.location = Location::kDevice;
  EXPECT_TRUE(Extract(view) == With({}));
}

/// A grey image in another format. YUV is to be read as full range.
HostImage InFormat(const HostImage& grey, PixelFormat format) {
  HostImage image{.width = grey.width, .height = grey.height, .format = format};
  image.bytes.assign(PackedBytes(format, grey.width, grey.height), 128);
  const FormatDescription layout = Describe(format);
  for (int plane = 0; plane < (IsYuv(format) ? 1 : layout.planes); ++plane) {
    for (int i = 0; i < grey.width * grey.height; ++i) {
      std::uint8_t* pixel = image.mutable_view().row(i / grey.width, plane) +
                            std::ptrdiff_t{i % grey.width} * BytesPerPixel(format);
      const float unit = static_cast<float>(grey.bytes[i]) / 255;
      if (layout.sample_bytes < 4) {
        std::fill_n(pixel, IsYuv(format) ? 1 : BytesPerPixel(format), grey.bytes[i]);
        continue;
      }
      for (int s = 0; s < layout.samples; ++s, pixel += 4) std::memcpy(pixel, &unit, 4);
    }
  }
  return image;
}

TEST_P(SiftOptionsTest, ReadsEveryPixelFormat) {
  for (const SiftOptions& options :
       {SiftOptions{.max_features = 20}, SiftOptions{.max_features = 20, .initial_blur_px = 3}}) {
    const HostFeatures expected = With(options);
    for (int format = 0; format <= static_cast<int>(PixelFormat::kYuyv); ++format) {
      const HostImage image = InFormat(texture, static_cast<PixelFormat>(format));
      SCOPED_TRACE(Describe(image.format).name);
      ImageView view = image.view();
      view.yuv = YuvEncoding::kBt601Full;
      const HostFeatures found = Extract(view, options);
      ASSERT_EQ(found.size(), 20);
      for (int i = 0; i < 20; ++i) {
        EXPECT_NEAR(found.keypoints[i].x, expected.keypoints[i].x, 1e-2);  // Rounding only.
        EXPECT_NEAR(found.keypoints[i].response, expected.keypoints[i].response, 1e-2);
      }
    }
  }
}

TEST_P(SiftOptionsTest, FloatPixelsMayHaveAnyWhite) {
  const std::vector<float> levels(texture.bytes.begin(), texture.bytes.end());
  const ImageView view =
      PackedView(levels.data(), texture.width, texture.height, PixelFormat::kGreyFloat);
  const HostFeatures expected = With({.max_features = 20, .float_white = 255});
  EXPECT_TRUE(expected == With({.max_features = 20}));  // Bytes are not affected.
  const HostFeatures found = Extract(view, {.max_features = 20, .float_white = 255});
  ASSERT_EQ(found.size(), 20);
  for (int i = 0; i < 20; ++i) {
    EXPECT_NEAR(found.keypoints[i].response, expected.keypoints[i].response, 1e-2);  // Rounding.
  }
}

// All of a round blob's gradients lie within the four inner cells once those are wide enough.
TEST_P(SiftOptionsTest, WiderCellsGatherABlobInTheMiddle) {
  const HostImage blob = Render({{64, 64, 3, 100}}, 129, 129);
  const auto inner_share = [&](float cell_width) {
    const Descriptor descriptor =
        Extract(blob.view(), {.cell_width = cell_width}).descriptors.at(0);
    double share = 0;
    for (const int cell : {5, 6, 9, 10}) {
      for (int bin = 0; bin < 8; ++bin) share += Square(descriptor.bytes[8 * cell + bin] / 512.0);
    }
    return share;
  };
  EXPECT_LT(inner_share(1), 0.4);
  EXPECT_GT(inner_share(6), 0.9);
}

TEST_P(SiftOptionsTest, TheDownloaderGivesEachSlotsFeatures) {
  const HostImage flat = Render({}, 40, 40);
  const HostImage small = Texture(60, 50);
  FeatureDownloader downloader(context());
  for (const int cap : {101, 8192}) {
    const FeatureSet set = ExtractSift(
        context(), std::array{small.view(), flat.view(), texture.view()}, {.max_features = cap});
    for (int slot = 0; slot < set.image_count(); ++slot) {
      const FeatureView view = downloader.Download(set, slot);
      const HostFeatures found{.keypoints = {view.keypoints.begin(), view.keypoints.end()},
                               .descriptors = {view.descriptors.begin(), view.descriptors.end()},
                               .capped = view.capped};
      EXPECT_TRUE(found == Download(context(), set, slot)) << slot;
    }
    EXPECT_THAT([&] { downloader.Download(set, 3); }, ThrowsError("slot is 3"));
  }
}

TEST_P(SiftOptionsTest, NamesABadArgument) {
  EXPECT_THAT([&] { With({.cell_width = 0}); }, ThrowsError("cell_width is 0"));
  EXPECT_THAT([&] { With({.float_white = -1}); }, ThrowsError("float_white is -1"));
  EXPECT_THAT([&] { With({.max_features = 0}); }, ThrowsError("max_features is 0"));
  EXPECT_THAT([&] { With({.threshold = NAN}); }, ThrowsError("threshold is nan"));
  EXPECT_THAT([&] { With({.octaves = 0}); }, ThrowsError("octaves is 0"));
  EXPECT_THAT([&] { With({.edge_limit = 0.5F}); }, ThrowsError("edge_limit is 0.5"));
  EXPECT_THAT([&] { With({.min_scale_px = -1}); }, ThrowsError("min_scale_px is -1"));
  EXPECT_THAT([&] { With({.initial_blur_px = 5}); }, ThrowsError("initial_blur_px is 5"));

  SiftExtractor extractor(context());
  FeatureSet set = AllocateFeatures(context(), 2, 10);
  ImageView narrow = texture.view();
  narrow.pitch_bytes = 160;
  EXPECT_THAT([&] { extractor.Extract(narrow, set, 0); }, ThrowsError("160"));
  EXPECT_THAT([&] { extractor.Extract(texture.view(), set, 2); }, ThrowsError("slot is 2"));
  EXPECT_THAT([&] { extractor.Extract(texture.view(), set, 0, Texture(20, 10).view()); },
              ThrowsError("mask is 20x10"));
  set.capacity = 11;
  EXPECT_THAT([&] { extractor.Extract(texture.view(), set, 0); }, ThrowsError("AllocateFeatures"));
}

}  // namespace
}  // namespace rayweld
