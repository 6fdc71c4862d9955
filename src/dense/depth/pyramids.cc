#include "dense/depth/pyramids.h"

#include "dense/depth/level_steps.h"
#include "rayweld/image_ops.h"
#include "runtime/ordered_pipeline.h"
#include "runtime/run.h"

namespace rayweld::dense {

Pyramids::Pyramids(Context& context, std::span<const Viewpoint> views, int levels,
                   const PixelSource& source, std::size_t budget_bytes)
    : context_(context), views_(views), source_(source), cache_(budget_bytes) {
  // A level takes 8 bytes a pixel, a mask 1, and all coarser levels a third more.
  std::size_t bytes = 0;
  for (const Viewpoint& view : views) bytes += std::size_t{12} * view.width * view.height;
  int first = 0;
  for (; first < levels - 1 && bytes > budget_bytes; bytes /= 4) ++first;
  int next = 0;
  RunInOrder(
      context.backend().cpu(), views.size(), context.threads() + 1,
      [&](std::size_t view) { return source(static_cast<int>(view)); },
      [&](const ViewPixels& pixels) {
        Add(next++, pixels, first, levels - 1);
        context.backend().Report({"pyramids", next, std::ssize(views)});
      });
}

void Pyramids::Expect(int level, int view) {
  if (!cache_.Find(level * std::ssize(views_) + view)) source_.Start(view);
}

Pyramids::Held Pyramids::Get(int level, int view) {
  const Held held = cache_.Find(level * std::ssize(views_) + view);
  // The level above guides the enlarging of its planes.
  return held ? held : Add(view, source_.Take(view), level, level + 1);
}

Pyramids::Held Pyramids::Add(int view, const ViewPixels& pixels, int first, int last) {
  Image rgb = ConvertImage(context_, pixels.image, PixelFormat::kRgb24);
  Held held;
  for (int level = 0; level <= last; ++level) {
    const Viewpoint small = views_[view].AtLevel(level);
    if (level > 0) rgb = ResizeImage(context_, rgb.view(), small.width, small.height);
    if (level < first) continue;
    const int count = small.width * small.height;
    LevelImage image{{context_, 2 * count}, small.width, small.height};
    Run(context_, PackPixels{GridOf<const std::array<std::uint8_t, 3>>(rgb.view()),
                             {image.words.data(), small.width, small.height},
                             {image.words.data() + count, small.width, small.height}});
    if (level == 0 && pixels.mask)
      image.mask = ConvertImage(context_, *pixels.mask, PixelFormat::kGrey8);
    const Held added =
        cache_.Put(level * std::ssize(views_) + view, std::move(image), std::size_t{9} * count);
    if (level == first) held = added;
  }
  return held;
}

}  // namespace rayweld::dense
