#include "canvas.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <sstream>

#include "math/random.h"

namespace rayweld {
namespace {

constexpr std::uint8_t kPadding = 0xA5;

MutableImageView ViewOf(const CanvasLayout& layout, std::uint8_t* memory) {
  return {.data = memory + layout.offset,
          .width = layout.width,
          .height = layout.height,
          .pitch_bytes = RowBytes(layout.format, layout.width) + layout.padding,
          .format = layout.format,
          .location = layout.location};
}

template <class Visit>
void ForEachRow(const MutableImageView& view, const Visit& visit) {
  for (int plane = 0; plane < Describe(view.format).planes; ++plane) {
    for (int y = 0; y < RowsInPlane(view.format, view.height, plane); ++y)
      visit(view.row(y, plane));
  }
}

template <class T>
T Unaligned(const std::uint8_t* bytes) {
  T value{};
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

}  // namespace

Canvas::Canvas(Context& context, const CanvasLayout& layout, std::uint64_t seed)
    : context_(context),
      layout_(layout),
      format_(Describe(layout.format)),
      pitch_(RowBytes(layout.format, layout.width) + layout.padding) {
  const std::ptrdiff_t row_bytes = RowBytes(layout.format, layout.width);
  const std::ptrdiff_t rows = PackedBytes(layout.format, layout.width, layout.height) / row_bytes;
  host_.assign(layout.offset + rows * row_bytes + (rows - 1) * layout.padding, kPadding);
  Random random(seed);
  const int sample_bytes = Describe(layout.format).sample_bytes;
  ForEachRow(ViewOf(layout, host_.data()), [&](std::uint8_t* row) {
    for (int i = 0; i < row_bytes; i += sample_bytes) {
      // Half of the samples are black or white, where overflows would show.
      const auto value = static_cast<float>(std::clamp(random.Uniform(-0.5, 1.5), 0.0, 1.0));
      const auto integer = static_cast<std::uint16_t>(value * (sample_bytes == 1 ? 255 : 65535));
      std::memcpy(row + i, sample_bytes == 4 ? static_cast<const void*>(&value) : &integer,
                  sample_bytes);
    }
  });
  if (layout.location == Location::kDevice) device_ = ToDevice(context, host_);
}

MutableImageView Canvas::view() {
  return ViewOf(layout_, layout_.location == Location::kDevice ? device_.data() : host_.data());
}

ImageView Canvas::host_view() const {
  ImageView view = ViewOf(layout_, const_cast<std::uint8_t*>(host_.data()));
  view.location = Location::kHost;
  return view;
}

bool Canvas::Fetch() {
  context_.Synchronize();
  if (layout_.location == Location::kDevice) host_ = ToHost(context_, device_);
  std::vector<std::uint8_t> erased = host_;
  ForEachRow(ViewOf(layout_, erased.data()), [&](std::uint8_t* row) {
    std::memset(row, kPadding, RowBytes(layout_.format, layout_.width));
  });
  return std::ranges::count(erased, kPadding) == std::ssize(erased);
}

int Canvas::channels() const { return format_.samples * format_.planes; }

double Canvas::Level(int x, int y, int channel) const {
  const std::uint8_t* sample =
      &host_[layout_.offset + (channel / format_.samples * layout_.height + y) * pitch_ +
             (x * format_.samples + channel % format_.samples) * format_.sample_bytes];
  if (format_.sample_bytes == 4) return 255.0 * Unaligned<float>(sample);
  return format_.sample_bytes == 2 ? Unaligned<std::uint16_t>(sample) / 257.0 : *sample;
}

double Canvas::MaxError(const std::function<double(int, int, int)>& expected) const {
  double worst = 0;
  for (int y = 0; y < layout_.height; ++y) {
    for (int x = 0; x < layout_.width; ++x) {
      for (int c = 0; c < channels(); ++c) {
        const double error = std::abs(Level(x, y, c) - expected(x, y, c));
        worst = std::isnan(error) ? INFINITY : std::max(worst, error);
      }
    }
  }
  return worst;
}

int DrawInt(int low, int high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

CanvasLayout DrawLayoutLike(CanvasLayout layout, PixelFormat format) {
  const bool aligned = DrawInt(0, 1) == 0;
  layout.format = format;
  layout.offset = aligned ? 0 : DrawInt(0, 17);
  layout.padding =
      aligned ? static_cast<int>(-RowBytes(format, layout.width) & 15) : DrawInt(0, 19);
  layout.location = DrawInt(0, 7) == 7 ? Location::kHost : Location::kDevice;
  RC_LOG() << Describe(format).name << ' ' << layout.width << 'x' << layout.height << " offset "
           << layout.offset << " padding " << layout.padding << '\n';
  return layout;
}

CanvasLayout DrawLayout(const std::vector<PixelFormat>& formats, int max_width, int max_height) {
  const int kind = DrawInt(0, 3);
  const int width = kind == 0 ? DrawInt(1, 8) : DrawInt(1, max_width);
  return DrawLayoutLike({.width = kind == 3 ? RoundUp(width, 16) : width,
                         .height = DrawInt(1, DrawInt(0, 3) == 0 ? 3 : max_height)},
                        formats[DrawInt(0, static_cast<int>(formats.size()) - 1)]);
}

void CheckProperty(int cases, const std::function<void()>& property) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = cases;
  const auto result =
      rc::detail::checkTestable([&] { property(); }, rc::detail::TestMetadata(), parameters);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

void ExpectTheSameInEveryLayout(
    Context& context, PixelFormat output_format,
    const std::function<void(const ImageView&, const MutableImageView&)>& operation, int shrink) {
  for (const int width : {640, 641}) {  // Only the first can take a GPU's aligned path.
    std::vector<std::uint8_t> first;
    for (const int pitch : {1923, 2048}) {
      for (int offset = 0; offset <= 3; ++offset) {
        CanvasLayout layout{
            .width = width, .height = 19, .padding = pitch - 3 * width, .offset = offset};
        Canvas input(context, layout);
        layout.format = output_format;
        layout.width /= shrink;
        layout.height /= shrink;
        Canvas output(context, layout, 1);
        operation(input.view(), output.view());
        ASSERT_TRUE(output.Fetch());
        const HostImage pixels = ToHost(context, output.view());
        if (first.empty()) first = pixels.bytes;
        EXPECT_EQ(pixels.bytes, first) << width << ' ' << pitch << ' ' << offset;
      }
    }
  }
}

std::vector<PixelFormat> WritableFormats() {
  using enum PixelFormat;
  return {kGrey8, kGrey16, kGreyFloat, kRgb24,     kBgr24,
          kRgbx,  kBgrx,   kRgbFloat,  kRgbxFloat, kRgbPlanar};
}

}  // namespace rayweld
