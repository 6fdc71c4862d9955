#include "rayweld/frame_uploader.h"

#include <vector>

#include "canvas.h"
#include "rayweld/image_ops.h"
#include "support/backend_test.h"

namespace rayweld {
namespace {

using FrameUploaderTest = BackendTest;
RAYWELD_ON_EVERY_BACKEND(FrameUploaderTest);

TEST_P(FrameUploaderTest, SlowWorkStillFindsThisFrameAndTheLast) {
  constexpr int kFrames = 10;
  const CanvasLayout layout{.format = PixelFormat::kNv12,
                            .width = 321,
                            .height = 201,
                            .padding = 5,
                            .location = Location::kHost};
  Context cpu({.device = Device::kCpu});
  FrameUploader uploader(context(), layout.width, layout.height, layout.format);
  Canvas busywork(context(), {.width = 200, .height = 200});
  std::vector<Image> copies_of_last;
  std::vector<HostImage> sent;
  ImageView last;
  for (int i = 0; i < kFrames; ++i) {
    const Canvas camera(cpu, layout, i);
    sent.push_back(ToHost(cpu, camera.host_view()));
    ImageView frame = camera.host_view();
    if (i % 2 == 1) {
      CopyImage(cpu, frame, uploader.NextHostFrame());
      frame = uploader.NextHostFrame();
    }
    const ImageView current = uploader.Upload(frame);
    GaussianBlur(context(), busywork.view(), {.sigma_px = 50.0F});
    if (i > 0) copies_of_last.push_back(ToDevice(context(), last));
    last = current;
  }
  copies_of_last.push_back(ToDevice(context(), last));
  for (int i = 0; i < kFrames; ++i) {
    EXPECT_EQ(ToHost(context(), copies_of_last[i].view()).bytes, sent[i].bytes) << i;
  }
}

TEST_P(FrameUploaderTest, AllocatesNothingPerFrame) {
  FrameUploader uploader(context(), 64, 48, PixelFormat::kRgb24, {.slots = 4});
  for (int i = 0; i < 20; ++i) uploader.Upload(uploader.NextHostFrame());
  EXPECT_EQ(context().peak_buffer_bytes(), 4 * 64 * 48 * 3);
}

TEST_P(FrameUploaderTest, RefusesAFrameOfAnotherKind) {
  FrameUploader uploader(context(), 2, 1, PixelFormat::kRgb24);
  const HostImage grey{.width = 2, .height = 1, .bytes = {1, 2}};
  EXPECT_THAT([&] { uploader.Upload(grey.view()); }, ThrowsError("frame is 2x1 grey8"));
  EXPECT_THAT([&] { FrameUploader(context(), 2, 1, PixelFormat::kRgb24, {.slots = 1}); },
              ThrowsError("slots is 1"));
}

}  // namespace
}  // namespace rayweld
