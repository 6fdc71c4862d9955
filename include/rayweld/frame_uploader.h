#pragma once

#include <memory>

#include "rayweld/context.h"
#include "rayweld/image.h"

namespace rayweld {

struct UploaderOptions {
  int slots = 3;  ///< 3 or more. The last `slots - 1` frames stay usable on the device.
};

/// Brings a camera's frames to the device through a ring of pinned buffers. A frame is copied while
/// the context works on the one before it, and nothing is allocated after construction.
class FrameUploader {
 public:
  /// The context must outlive the uploader.
  FrameUploader(Context& context, int width, int height, PixelFormat format,
                const UploaderOptions& options = {});
  FrameUploader(FrameUploader&&) noexcept;
  FrameUploader& operator=(FrameUploader&&) noexcept;
  FrameUploader(const FrameUploader&) = delete;
  FrameUploader& operator=(const FrameUploader&) = delete;
  ~FrameUploader();

  /// The buffer that the next Upload goes through. Filling it in place spares a copy on the host.
  /// Waits if the frame that it last held is still on its way.
  MutableImageView NextHostFrame();

  /// Takes NextHostFrame() or any other host memory, which may be reused as soon as this returns.
  /// Work queued on the context afterwards finds the frame in the returned view.
  ImageView Upload(const ImageView& frame);

 private:
  class Ring;
  std::unique_ptr<Ring> ring_;
};

}  // namespace rayweld
