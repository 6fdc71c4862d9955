#include "ingest/panoramas/sphere_search.h"

#include "ingest/panoramas/atlas.h"
#include "rayweld/image_ops.h"
#include "runtime/run.h"

namespace rayweld {

void SphereSearch::Extract(SiftExtractor& extractor, const ImageView& panorama,
                           FeatureSet& features, int slot, const std::optional<ImageView>& mask) {
  const Atlas atlas(panorama.width);
  const auto lens = Cast<float>(
      ToIntrinsics(CentredCamera(Lens::kEquirectangular, panorama.width, panorama.height, 0)));
  const auto blank = [&] {
    return Image(context_, atlas.width(), atlas.height(), PixelFormat::kGrey8);
  };
  if (panorama.width != width_ || panorama.height != height_) {
    width_ = 0;  // In case memory runs out.
    sources_ = Buffer<Vec2f>(context_, std::int64_t{atlas.width()} * atlas.height());
    owned_ = blank();
    Run(context_, ChartAtlas{atlas, lens, sources_, owned_.mutable_view()});
    width_ = panorama.width;
    height_ = panorama.height;
  }

  Image maps = blank();
  const Image grey = ConvertImage(context_, panorama, PixelFormat::kGrey8);
  Run(context_, FillAtlas{grey.view(), sources_, maps.mutable_view()});
  Image kept;
  if (mask) {
    kept = blank();
    const Image levels = ConvertImage(context_, *mask, PixelFormat::kGrey8);
    const Vec2f ratios{static_cast<float>(mask->width) / static_cast<float>(width_),
                       static_cast<float>(mask->height) / static_cast<float>(height_)};
    Run(context_, MaskAtlas{levels.view(), ratios, sources_, owned_.view(), kept.mutable_view()});
  }
  extractor.Extract(maps.view(), features, slot, mask ? kept.view() : owned_.view());
  Run(context_, LeaveAtlas{atlas, lens, features.counts.span().subspan(slot, 1),
                           features.keypoints.span().subspan(std::int64_t{slot} * features.capacity,
                                                             features.capacity)});
}

}  // namespace rayweld
