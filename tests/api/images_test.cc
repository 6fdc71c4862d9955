#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "api/user.h"
#include "rayweld/files.h"
#include "rayweld/frame_uploader.h"
#include "rayweld/image.h"
#include "rayweld/image_io.h"
#include "rayweld/image_ops.h"
#include "rayweld/keyframes.h"
#include "rayweld/synthetic.h"
#include "rayweld/video.h"

namespace user {
namespace {

using namespace rayweld;
using Bytes = std::vector<std::uint8_t>;

HostImage Ramp() {
  return {.width = 4, .height = 1, .format = PixelFormat::kGrey8, .bytes = {0, 40, 80, 120}};
}

TEST_F(Api, GreySurvivesEveryFormat) {
  for (const PixelFormat format :
       {PixelFormat::kGrey8, PixelFormat::kGrey16, PixelFormat::kGreyFloat, PixelFormat::kRgb24,
        PixelFormat::kBgr24, PixelFormat::kRgbx, PixelFormat::kBgrx, PixelFormat::kRgbFloat,
        PixelFormat::kRgbxFloat, PixelFormat::kRgbPlanar}) {
    const FormatDescription description = Describe(format);
    const Image converted = ConvertImage(context(), Ramp().view(), format);
    HostImage back{.width = 4, .height = 1, .bytes = Bytes(4)};
    ConvertImage(context(), converted.view(), back.mutable_view());
    EXPECT_EQ(back.bytes, Ramp().bytes) << description.name;
    EXPECT_EQ(BytesPerPixel(format), description.samples * description.sample_bytes);
    EXPECT_EQ(PackedBytes(format, 4, 1), description.planes * RowBytes(format, 4));
  }
}

TEST_F(Api, YuvHasALimitedOrAFullRange) {
  EXPECT_TRUE(IsYuv(PixelFormat::kYuyv));
  EXPECT_EQ(RowsInPlane(PixelFormat::kNv12, 2, 1), 1);
  const Bytes nv12{16, 235, 16, 235, 128, 128};
  for (const auto& [yuv, white] : {std::pair(YuvEncoding::kBt601Limited, 255),
                                   {YuvEncoding::kBt709Limited, 255},
                                   {YuvEncoding::kBt601Full, 235},
                                   {YuvEncoding::kBt709Full, 235}}) {
    const ImageView view{.data = nv12.data(),
                         .width = 2,
                         .height = 2,
                         .pitch_bytes = 2,
                         .format = PixelFormat::kNv12,
                         .location = Location::kHost,
                         .yuv = yuv,
                         .plane_bytes = 4};
    Image copy(context(), 2, 2, PixelFormat::kNv12, yuv);
    CopyImage(context(), view, copy.mutable_view());
    EXPECT_EQ(ConvertImage(context(), copy.view(), PixelFormat::kGrey8).view().row(1)[1], white);
    EXPECT_EQ(view.row(0, 1)[0], 128);
  }
}

TEST_F(Api, ImagesAreBlurredAndResized) {
  const Image ramp = ToDevice(context(), Ramp().view());
  const BlurOptions reflect{.sigma_px = std::nullopt, .taps = 3, .border = Border::kReflect};
  EXPECT_EQ(ToHost(context(), GaussianBlur(context(), ramp.view(), reflect).view()).bytes,
            (Bytes{20, 40, 80, 100}));
  Bytes out(4);
  const MutableImageView output = PackedView(out.data(), 4, 1, PixelFormat::kGrey8);
  GaussianBlur(context(), ramp.view(), output, {.taps = 3, .border = Border::kReplicate});
  EXPECT_EQ(out, (Bytes{10, 40, 80, 110}));
  EXPECT_EQ(KindThrownBy(
                [&] { GaussianBlur(context(), ramp.view(), {.sigma_px = kMaxBlurSigmaPx + 1}); }),
            ErrorKind::kInvalidArgument);
  EXPECT_EQ(KindThrownBy([&] { GaussianBlur(context(), ramp.view(), {.taps = kMaxBlurTaps + 2}); }),
            ErrorKind::kInvalidArgument);

  const Image half =
      ResizeImage(context(), ramp.view(), 2, 1, ResizeOptions{.filter = ResizeFilter::kArea});
  EXPECT_EQ(ToHost(context(), half.view()).bytes, (Bytes{20, 100}));
  ResizeImage(context(), half.view(), output, {.filter = ResizeFilter::kBilinear});
  EXPECT_EQ(out, (Bytes{20, 40, 80, 100}));
}

TEST_F(Api, AFrameIsUploaded) {
  FrameUploader uploader =
      Moved(FrameUploader(context(), 4, 1, PixelFormat::kGrey8, UploaderOptions{.slots = 4}));
  const MutableImageView frame = uploader.NextHostFrame();
  std::ranges::copy(Ramp().bytes, frame.row(0));
  const BasicImageView<const void> uploaded = uploader.Upload(frame);
  EXPECT_EQ(uploaded.location, Location::kDevice);
  EXPECT_EQ(ToHost(context(), uploaded).bytes, Ramp().bytes);
}

TEST_F(Api, APhotoIsWrittenListedReadAndMasked) {
  static_assert(kMaxPhotoPixels >= 500'000'000 && kMaxPhotoSide >= 65'535);
  EXPECT_FALSE(ImageCodecs().empty());
  WriteImage(folder() / "a.png", Ramp().view(), WriteImageOptions{.jpeg_quality = 95});
  EXPECT_EQ(ListPhotos(folder().path()), std::vector<std::string>{"a.png"});
  Photo photo = ReadPhoto(folder() / "a.png", ReadPhotoOptions{.colours = Colours::kAsStored});
  EXPECT_EQ(photo.image.bytes, Ramp().bytes);
  const PhotoMetadata& metadata = photo.metadata;
  EXPECT_EQ(metadata.make + metadata.model, "");
  EXPECT_FALSE(metadata.focal_px || metadata.gps || photo.alpha);
  EXPECT_EQ(KindThrownBy([&] { ReadPhoto(folder() / "b.png", {.colours = Colours::kGrey}); }),
            ErrorKind::kUnreadableInput);

  const HostImage mask = ReadMask(photo, FindMask(folder().path(), "a.jpg")).value();
  EXPECT_EQ(std::ranges::count(mask.bytes, 0), 1);
  photo.metadata.orientation = 2;
  EXPECT_EQ(Upright(photo).bytes, (Bytes{120, 80, 40, 0}));
  EXPECT_EQ(UprightPixel(2, 4, 1, {0, 0}), (std::array{3.0, 0.0}));
}

TEST_F(Api, AVideoIsWrittenReadAndThinned) {
  // NOLINTNEXTLINE(bugprone-command-processor): the command is fixed.
  if (std::system("ffmpeg -version >/dev/null 2>&1") != 0) GTEST_SKIP() << "there is no ffmpeg";
  const Model walk = PlanCapture({.photos = 6,
                                  .cameras = {CentredCamera(Lens::kPinhole, 160, 120, 140)},
                                  .path = CameraPath::kSideways});
  VideoWriter writer(folder() / "walk.mp4", FrameSize{.width = 160, .height = 120}, 25);
  for (const View& view : walk.views) {
    const Image frame = RenderPhoto(context(), walk.cameras[0], view.camera_from_world);
    writer.Write(ToHost(context(), frame.view()).view());
  }
  writer.Close();
  EXPECT_EQ(VideoFrameRate(folder() / "walk.mp4"), 25);

  VideoReader reader(folder() / "walk.mp4", VideoOptions{.format = PixelFormat::kGrey8,
                                                         .max_side_px = 80,
                                                         .frames = std::vector{1},
                                                         .camera_size = std::nullopt});
  ASSERT_EQ(reader.size().height, 60);
  HostImage frame{.width = 80, .height = 60, .bytes = Bytes(80 * 60)};
  EXPECT_TRUE(reader.Read(frame.mutable_view()));
  EXPECT_FALSE(reader.Read(frame.mutable_view()));
  EXPECT_FALSE(reader.damage());

  StagedFolder out(folder().path());
  const Keyframes keyframes = ExtractKeyframes(context(), folder() / "walk.mp4", out, "frames",
                                               KeyframeOptions{.frames = 3});
  out.Commit();
  EXPECT_EQ(keyframes.decoded, 6);
  EXPECT_FALSE(keyframes.damage);
  EXPECT_EQ(keyframes.frames.size(), 3);
  EXPECT_EQ(ListPhotos(folder() / "frames").size(), 3);
}

}  // namespace
}  // namespace user
