#include "dense/texture/texture.h"

#include <algorithm>

#include "dense/texture/seams.h"
#include "formats/surface_files.h"
#include "rayweld/image_ops.h"
#include "runtime/backend.h"
#include "sfm/orientation.h"

namespace rayweld::dense {
namespace {

void CopyFromPicture(const ImageView& image, const Chart& chart, Atlas& atlas) {
  const int step = image.format == PixelFormat::kGrey8 ? 0 : 1;
  for (int y = 0; y < chart.size[1]; ++y) {
    const std::uint8_t* from = image.row(std::clamp(chart.corner[1] + y, 0, image.height - 1));
    std::uint8_t* to = atlas.Texel(chart, 0, y);
    for (int x = 0; x < chart.size[0]; ++x) {
      const std::uint8_t* pixel =
          from + (1 + 2 * step) * std::clamp(chart.corner[0] + x, 0, image.width - 1);
      for (int c = 0; c < 3; ++c) to[3 * x + c] = pixel[c * step];
    }
  }
}

void PaintCharts(Cpu& cpu, const Mesh& mesh, int views, const PixelSource& pixels, Atlas& atlas) {
  std::vector<std::vector<const Chart*>> charts_of(views);
  for (const Chart& chart : atlas.charts) {
    if (chart.view != kNone) {
      charts_of[chart.view].push_back(&chart);
    } else {
      const auto& colour = mesh.colours[atlas.nodes[chart.first_node].vertex];
      CopyFromPicture(PackedView(colour.data(), 1, 1, PixelFormat::kRgb24), chart, atlas);
    }
  }
  cpu.ForEach(views, [&](int view) {
    if (charts_of[view].empty()) return;
    const ViewPixels found = pixels(view);
    for (const Chart* chart : charts_of[view]) CopyFromPicture(found.image, *chart, atlas);
  });
}

std::vector<TexturePage> PagesOf(const Mesh& mesh, Atlas atlas) {
  std::vector<TexturePage> pages;
  pages.reserve(atlas.pages.size());
  for (HostImage& page : atlas.pages) pages.push_back({.atlas = std::move(page)});
  for (const Chart& chart : atlas.charts) {
    TexturePage& page = pages[chart.page];
    const auto shift = static_cast<std::uint32_t>(page.vertices.size() - chart.first_node);
    for (int node = chart.first_node; node < chart.end_node; ++node) {
      const Vec2f texel = atlas.nodes[node].pixel + Cast<float>(chart.place);
      page.vertices.push_back(mesh.vertices[atlas.nodes[node].vertex]);
      page.texture_coordinates.push_back(
          {(texel[0] + 0.5F) / page.atlas.width, (texel[1] + 0.5F) / page.atlas.height});
    }
    for (const int triangle : chart.triangles) {
      const auto [a, b, c] = atlas.triangles[triangle];
      page.triangles.push_back({a + shift, b + shift, c + shift});
    }
  }
  return pages;
}

/// An axis, if gravity is near one: the frame was then chosen, and by better means.
Vec3d UpOf(Cpu& cpu, const Model& model) {
  constexpr double kNearAxis = Radians(10);
  if (model.views.empty()) return {0, 1, 0};
  const Vec3d up = -FindDirections(cpu, model, {}).down;
  for (int i = 0; i < 6; ++i) {
    const Vec3d axis = Row(Identity<double, 3>(), i / 2) * (i % 2 == 0 ? 1.0 : -1.0);
    if (AngleBetween(axis, up) < kNearAxis) return axis;
  }
  return up;
}

}  // namespace

TexturedMesh PaintMesh(Context& context, const Mesh& mesh, const Model& model,
                       const PixelSource& pixels) {
  RequireSound(mesh);
  Cpu& cpu = context.backend().cpu();
  const std::vector<Viewpoint> views = ViewpointsOf(model);
  const Adjacency adjacency = FindAdjacency(context, mesh);
  Atlas atlas =
      LayOutCharts(mesh, adjacency, ChooseViews(context, mesh, adjacency, views, pixels), views);
  context.backend().Report({.stage = "texture"});
  PaintCharts(cpu, mesh, static_cast<int>(views.size()), pixels, atlas);
  LevelSeams(cpu, atlas);
  TexturedMesh result{.origin = mesh.origin, .up = UpOf(cpu, model).entries};
  result.pages = PagesOf(mesh, std::move(atlas));
  return result;
}

}  // namespace rayweld::dense

namespace rayweld {

TexturedMesh TextureMesh(Context& context, const Mesh& mesh, const Model& model,
                         std::span<const ImageView> images, std::span<const ImageView> masks) {
  dense::ViewpointsOf(model);
  std::vector<HostImage> copies;
  copies.reserve(images.size() + masks.size());
  const auto on_host = [&](std::span<const ImageView> given, PixelFormat format) {
    std::vector<ImageView> views(given.begin(), given.end());
    for (ImageView& view : views) {
      if (view.location != Location::kHost || view.format != format)
        view =
            copies.emplace_back(ToHost(context, ConvertImage(context, view, format).view())).view();
    }
    return views;
  };
  const std::vector<ImageView> pictures = on_host(images, PixelFormat::kRgb24);
  const std::vector<ImageView> host_masks = on_host(masks, PixelFormat::kGrey8);
  return dense::PaintMesh(context, mesh, model, dense::BorrowPixels(model, pictures, host_masks));
}

}  // namespace rayweld
