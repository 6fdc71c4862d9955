// A host program may have chosen any locale before it calls the library.
#include <locale>
#include <string>

#include "rayweld/bal.h"
#include "rayweld/feature_io.h"
#include "rayweld/image_io.h"
#include "rayweld/model_io.h"
#include "rayweld/video.h"
#include "support/backend_test.h"
#include "support/files.h"

namespace rayweld {
namespace {

using testing::EndsWith;
using testing::StartsWith;

/// Writes 1234.5 as "1 234,5".
struct FrenchNumbers : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return ' '; }
  std::string do_grouping() const override { return "\3"; }
};

// The C library's locale is tested from Python, in tests/python/test_py_locale.py.
class LocaleTest : public testing::Test {
 protected:
  void TearDown() override { std::locale::global(before); }

  std::locale before = std::locale::global(std::locale(std::locale::classic(), new FrenchNumbers));
  ScratchFolder folder;
};

TEST_F(LocaleTest, ModelsKeepTheirDecimalPoints) {
  const std::string camera = "1000 SIMPLE_PINHOLE 1920 1080 1234.5 960 540\n";
  WriteBytes(folder / "cameras.txt", camera);
  WriteBytes(folder / "images.txt", "");
  WriteBytes(folder / "points3D.txt", "");
  const Model model = ReadModel(folder.path());
  EXPECT_EQ(model.cameras.at(0).parameters[0], 1234.5);
  WriteModel(folder / "copy", model, {.format = ModelFormat::kText});
  EXPECT_THAT(ReadBytes(folder / "copy/cameras.txt"), EndsWith(camera));
}

TEST_F(LocaleTest, ProblemsKeepTheirDecimalPoints) {
  Context context({.device = Device::kCpu});
  WriteBytes(folder / "in", "1 1 1\n0 0 1234.5 0\n0 0 0 0 0 0 500 0 0\n1 2 3\n");
  const BalProblem problem = ReadBal(context, folder / "in");
  EXPECT_EQ(problem.observations.at(0).pixel[0], 1234.5);
  WriteBal(context, folder / "out", problem);
  EXPECT_THAT(ReadBytes(folder / "out"), StartsWith("1 1 1\n0 0 1234.5 0\n"));
}

TEST_F(LocaleTest, FeaturesAndHeadersHaveNoSeparators) {
  WriteFeatures(folder / "features", std::vector(1000, Keypoint{.x = 1234, .scale = 1.5F}),
                std::vector<Descriptor>(1000));
  EXPECT_THAT(ReadBytes(folder / "features"), StartsWith("1000 128\n1234.5 0.5 1.5 0 "));
  const HostImage image{.width = 1000, .height = 1, .bytes = std::vector<std::uint8_t>(1000)};
  WriteImage(folder / "a.pgm", image.view());
  EXPECT_THAT(ReadBytes(folder / "a.pgm"), StartsWith("P5\n1000 1\n"));
  EXPECT_EQ(ReadPhoto(folder / "a.pgm").image.width, 1000);
}

TEST_F(LocaleTest, AVideosWidthIsNotJoinedToItsHeight) {
  WriteBytes(folder / "a.y4m",
             "YUV4MPEG2 W160 H120 F25:1 Cmono\nFRAME\n" + std::string(160 * 120, 'x'));
  try {
    const FrameSize size = VideoReader(folder / "a.y4m", {}).size();
    EXPECT_EQ(size.width, 160);
    EXPECT_EQ(size.height, 120);
  } catch (const Error& error) {
    if (!std::string_view(error.what()).starts_with("videos need the")) throw;
    GTEST_SKIP() << error.what();
  }
}

}  // namespace
}  // namespace rayweld
