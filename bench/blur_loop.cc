// The 3x3 blur as one would first write it: plain loops on one thread.
#include <algorithm>

#include "frame_case.h"

namespace rayweld::bench {
namespace {

void BlurInLoops(const ImageView& input, const MutableImageView& output) {
  for (int y = 0; y < input.height; ++y) {
    for (int x = 0; x < input.width; ++x) {
      for (int c = 0; c < 3; ++c) {
        int sum = 8;
        for (int dy = -1; dy <= 1; ++dy) {
          const std::uint8_t* row = input.row(std::clamp(y + dy, 0, input.height - 1));
          for (int dx = -1; dx <= 1; ++dx) {
            sum +=
                (2 - dy * dy) * (2 - dx * dx) * row[3 * std::clamp(x + dx, 0, input.width - 1) + c];
          }
        }
        output.row(y)[3 * x + c] = sum / 16;
      }
    }
  }
}

void AddCases() {
  AddFrameCase({.name = "peer/loop/blur3/rgb24",
                .device = Device::kCpu,
                .host_samples = 3,
                .reference = BlurReference(3),
                .prepare = [](Run&) { return BlurInLoops; }});
}

const Cases kCases(AddCases);

}  // namespace
}  // namespace rayweld::bench
