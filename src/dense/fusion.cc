#include "dense/fusion.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/require.h"
#include "dense/fusion_steps.h"
#include "dense/read_ahead.h"
#include "rayweld/image_ops.h"
#include "runtime/ordered_pipeline.h"
#include "runtime/primitives/primitives.h"
#include "runtime/run.h"

namespace rayweld::dense {
namespace {

std::size_t PixelsOf(const Viewpoint& view) {
  return static_cast<std::size_t>(view.width) * view.height;
}

/// Zero, unless a float's steps would show at the distance between the cameras.
Vec3d CloudOrigin(std::span<const Viewpoint> views) {
  constexpr double kFar = 100;
  double spread = 0;
  for (const Viewpoint& view : views)
    spread = std::max(spread, Norm(view.centre - views[0].centre));
  return !views.empty() && Norm(views[0].centre) > kFar * spread ? views[0].centre : Vec3d{};
}

FusedView Seen(const Viewpoint& own, const Viewpoint& view, int index, const DepthMap& map,
               const Image& colours) {
  const Mat3d& rotation = view.camera_from_world.rotation;
  const Mat3f k = Cast<float>(view.calibration);
  return {GridOf<const float>(map.depths.view()),
          GridOf<const Vec3f>(map.normals.view()),
          GridOf<const Rgb>(colours.view()),
          {Cast<float>(rotation * Transpose(own.camera_from_world.rotation)),
           Cast<float>(rotation * (own.centre - view.centre))},
          {k[0], k[4]},
          {k[2], k[5]},
          index};
}

void AppendKept(Context& context, FusePixels step, std::vector<DensePoint>& cloud) {
  Buffer<DensePoint> points(context, step.size());
  Buffer<int> offsets = Zeros<int>(context, step.size() + 1);
  Buffer<int> noise = Zeros<int>(context, 2);
  step.noise = noise;
  step.points = points;
  step.is_kept = offsets;
  Run(context, step);
  ExclusiveScan(context, offsets);
  Buffer<DensePoint> kept(context, ReadElement(context, offsets.span(), step.size()));
  Run(context, GatherPoints{noise, points, offsets, kept});
  const std::size_t before = cloud.size();
  if (before + kept.size() > cloud.capacity()) ReserveLarge(cloud, 2 * (before + kept.size()));
  cloud.resize(before + kept.size());
  DownloadBytes(context, kept.data(), cloud.data() + before, kept.size() * sizeof(DensePoint));
}

}  // namespace

Fusion::Fusion(Context& context, const Model& model, std::size_t budget_bytes)
    : context_(context), views_(ViewpointsOf(model)), probes_(views_.size()), maps_(budget_bytes) {}

void Fusion::Add(int view, DepthMap map, std::span<const float> depths) {
  constexpr int kColumns = 24;
  const Viewpoint& own = views_[view];
  const int stride = std::max(1, std::max(own.width, own.height) / kColumns);
  for (int y = stride / 2; y < own.height; y += stride) {
    for (int x = stride / 2; x < own.width; x += stride) {
      const float depth = depths[y * own.width + x];
      if (depth > 0 && std::isfinite(depth)) probes_[view].push_back({own.Lift(x, y, depth)});
    }
  }
  maps_.Put(view, std::move(map), 4 * sizeof(float) * PixelsOf(own));
}

PointCloud Fusion::Fuse(const PixelSource& pixels, const MapSource& maps) && {
  Cpu& cpu = context_.backend().cpu();
  const auto count = static_cast<int>(views_.size());
  std::vector<std::vector<int>> neighbours(count);
  cpu.ForEach(count, [&](int view) {
    neighbours[view] = ChooseNeighbours(views_, view, probes_[view], kMaxFusedViews);
  });
  const std::vector<int> order = OrderByNeighbours(neighbours);

  DeviceCache<Image> colours(maps_.budget() / 2);
  const auto add_colours = [&](int view, const ViewPixels& found) {
    return colours.Put(view, ConvertImage(context_, found.image, PixelFormat::kRgb24),
                       3 * PixelsOf(views_[view]));
  };
  std::size_t first_views = 0;
  for (std::size_t bytes = 0; first_views < order.size(); ++first_views) {
    bytes += 3 * PixelsOf(views_[order[first_views]]);
    if (bytes > colours.budget()) break;
  }
  int next = 0;
  RunInOrder(
      cpu, first_views, context_.threads() + 1, [&](std::size_t i) { return pixels(order[i]); },
      [&](const ViewPixels& found) { add_colours(order[next++], found); });

  const Vec3d origin = CloudOrigin(views_);
  PointCloud cloud{.origin = origin.entries};
  ReadAhead map_reads(maps);
  ReadAhead pixel_reads(pixels);
  const auto expect = [&](int view) {
    if (!maps_.Find(view)) map_reads.Start(view);
    if (!colours.Find(view)) pixel_reads.Start(view);
  };
  for (int done = 0; const int view : order) {
    if (done + kViewsAhead < count) {
      expect(order[done + kViewsAhead]);
      std::ranges::for_each(neighbours[order[done + kViewsAhead]], expect);
    }
    const Viewpoint& own = views_[view];
    std::vector<std::shared_ptr<const void>> owners;
    const auto seen = [&](int index) {
      auto map = maps_.Find(index);
      if (!map)
        map =
            maps_.Put(index, map_reads.Take(index)(), 4 * sizeof(float) * PixelsOf(views_[index]));
      auto image = colours.Find(index);
      if (!image) image = add_colours(index, pixel_reads.Take(index));
      owners.insert(owners.end(), {map, image});
      return Seen(own, views_[index], index, *map, *image);
    };
    FusePixels step{.own = seen(view),
                    .cloud_from_own = {Cast<float>(Transpose(own.camera_from_world.rotation)),
                                       Cast<float>(own.centre - origin)}};
    for (const int other : neighbours[view]) step.others[step.other_count++] = seen(other);
    AppendKept(context_, step, cloud.points);
    context_.backend().Report({"fuse", ++done, count});
  }
  return cloud;
}

}  // namespace rayweld::dense

namespace rayweld {

PointCloud FuseDepthMaps(Context& context, const Model& model, std::span<const ImageView> images,
                         std::span<const DepthView> maps) {
  dense::Fusion fusion(context, model, dense::CacheBudget(context) / 2);
  const dense::PixelSource pixels = dense::BorrowPixels(model, images);
  std::vector<ImageView> depths;
  std::vector<ImageView> normals;
  for (const DepthView& map : maps) {
    Require(map.depths.format == PixelFormat::kGreyFloat &&
                map.normals.format == PixelFormat::kRgbFloat,
            "a view's depths are {} and its normals {}; pass grey_float and rgb_float",
            Describe(map.depths.format).name, Describe(map.normals.format).name);
    depths.push_back(map.depths);
    normals.push_back(map.normals);
  }
  dense::RequireImages(model, depths, "depth maps");
  dense::RequireImages(model, normals, "normal maps");
  const auto packed = [&](int view) {
    DepthMap map{ToDevice(context, depths[view])};
    map.normals = ToDevice(context, normals[view]);
    return map;
  };
  for (int view = 0; view < std::ssize(maps); ++view) {
    DepthMap map = packed(view);
    const auto grid = dense::GridOf<const float>(map.depths.view());
    const HostArray<float> on_host = Download(context, Span(grid.data, grid.size()));
    fusion.Add(view, std::move(map), on_host);
  }
  return std::move(fusion).Fuse(pixels,
                                [&](int view) { return [&, view] { return packed(view); }; });
}

}  // namespace rayweld
