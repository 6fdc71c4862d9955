#include "fuzz/targets.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "support/files.h"

namespace rayweld::fuzz {

void Check(bool holds, std::source_location where) {
  if (holds) return;
  throw std::logic_error(fmt::format("the check at {}:{} failed", where.file_name(), where.line()));
}

void CheckPhoto(const Photo& photo) {
  const HostImage& image = photo.image;
  const std::size_t pixels = static_cast<std::size_t>(image.width) * image.height;
  Check(image.width > 0 && image.height > 0);
  Check(image.bytes.size() == pixels * (image.format == PixelFormat::kRgb24 ? 3 : 1));
  Check(!photo.alpha || photo.alpha->bytes.size() == pixels);
  Check(photo.metadata.orientation >= 1 && photo.metadata.orientation <= 8);
}

const std::filesystem::path& Folder() {
  static const ScratchFolder folder;
  return folder.path();
}

std::filesystem::path AsFile(std::string_view bytes) {
  std::filesystem::path path = Folder() / "input";
  WriteBytes(path, bytes);
  return path;
}

std::vector<std::string_view> Parts(std::string_view bytes, std::size_t count) {
  constexpr std::string_view kSeparator = "====";
  std::vector<std::string_view> parts(count);
  for (std::string_view& part : parts) {
    part = bytes.substr(0, bytes.find(kSeparator));
    bytes.remove_prefix(std::min(part.size() + kSeparator.size(), bytes.size()));
  }
  return parts;
}

}  // namespace rayweld::fuzz
