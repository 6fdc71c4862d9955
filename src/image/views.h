// What a driver does with a caller's image before a step may touch it.
#pragma once

#include <string_view>

#include "rayweld/image.h"

namespace rayweld {

/// Throws, naming the argument, unless the view's size, pitch and planes make sense.
void RequireValid(const ImageView& image, std::string_view name);

/// Throws unless both views are valid and share no byte.
void RequireSeparate(const ImageView& input, const ImageView& output);

void RequireSameSize(const ImageView& input, const ImageView& output);
void RequireSameFormat(const ImageView& input, const ImageView& output);
void RequireNotYuv(const ImageView& image, std::string_view name);

constexpr bool IsEmpty(const ImageView& image) { return image.width == 0 || image.height == 0; }

/// An image that steps can read: the caller's own where it is on the device with its samples
/// aligned to their size, else a copy.
class DeviceInput {
 public:
  DeviceInput(Context& context, const ImageView& image);
  const ImageView& view() const { return view_; }

 private:
  Image copy_;
  ImageView view_;
};

/// Likewise, an image that steps can write.
class DeviceOutput {
 public:
  DeviceOutput(Context& context, const MutableImageView& image);
  const MutableImageView& view() const { return view_; }
  /// Queues the copy to the caller's image, if one is needed.
  void Deliver(Context& context) const;

 private:
  MutableImageView destination_;
  Image copy_;
  MutableImageView view_;
};

}  // namespace rayweld
