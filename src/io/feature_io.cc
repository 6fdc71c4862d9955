#include "rayweld/feature_io.h"

#include <array>
#include <charconv>
#include <string>

#include "rayweld/files.h"
#include "runtime/require.h"

namespace rayweld {

void WriteFeatures(const std::filesystem::path& path, std::span<const Keypoint> keypoints,
                   std::span<const Descriptor> descriptors) {
  Require(keypoints.size() == descriptors.size(),
          "there are {} keypoints and {} descriptors; pass one for each", keypoints.size(),
          descriptors.size());
  std::string text = fmt::format("{} {}\n", keypoints.size(), sizeof(Descriptor));
  std::array<char, 1024> line{};  // Four floats of up to 16 letters, and 128 numbers of up to 4.
  for (std::size_t i = 0; i < keypoints.size(); ++i) {
    char* end = line.data();
    const auto append = [&](auto value) {
      end = std::to_chars(end, &line.back(), value).ptr;
      *end++ = ' ';
    };
    const Keypoint& point = keypoints[i];
    for (const float value : {point.x + 0.5F, point.y + 0.5F, point.scale, point.orientation}) {
      append(value);
    }
    for (const unsigned value : descriptors[i].bytes) append(value);
    end[-1] = '\n';
    text.append(line.data(), end);
  }
  WriteWholeFile(path, text);
}

}  // namespace rayweld
