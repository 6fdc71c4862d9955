#include <filesystem>
#include <string>
#include <vector>

#include "api/user.h"
#include "rayweld/buffer.h"
#include "rayweld/camera.h"
#include "rayweld/files.h"
#include "rayweld/synthetic.h"
#include "rayweld/system.h"

namespace user {
namespace {

using namespace rayweld;

TEST_F(Api, AContextKeepsToItsOptions) {
  std::string stage;
  const ProgressCallback cancel = [&](const Progress& progress) {
    stage = progress.stage;
    return progress.done < progress.total;
  };
  Context limited = Moved(Context(ContextOptions{.device = Device::kCpu,
                                                 .cuda_index = 0,
                                                 .threads = 1,
                                                 .memory_limit_bytes = 1'000'000,
                                                 .stream = std::nullopt,
                                                 .startup = Startup::kInBackground,
                                                 .progress = cancel}));
  EXPECT_EQ(limited.device(), Device::kCpu);
  EXPECT_EQ(limited.device_name(), "cpu");
  EXPECT_EQ(limited.threads(), 1);
  EXPECT_EQ(KindThrownBy([&] { return Buffer<int>(limited, 1'000'000); }), ErrorKind::kOutOfMemory);
  const CaptureOptions one{.photos = 1, .cameras = {CentredCamera(Lens::kPinhole, 16, 16, 16)}};
  EXPECT_EQ(KindThrownBy([&] { RenderCapture(limited, folder().path(), one); }),
            ErrorKind::kCancelled);
  EXPECT_FALSE(stage.empty());
}

TEST_F(Api, TheSystemSaysWhichDevicesThereAre) {
  EXPECT_NE(Version().find('.'), std::string::npos);
  const SystemInfo system = DescribeSystem();
  EXPECT_GE(system.cores, 1);
  EXPECT_FALSE(system.simd_target.empty());
  EXPECT_EQ(system.gpu_problem.has_value(), system.gpus.empty());
  for (const GpuInfo& gpu : system.gpus) {
    EXPECT_FALSE(gpu.name.empty());
    EXPECT_TRUE(gpu.capability > 0 && gpu.multiprocessors > 0 && gpu.memory_bytes > 0);
  }
  EXPECT_NE(Context({.device = Device::kAuto, .startup = Startup::kNow}).device(), Device::kAuto);
  EXPECT_EQ(KindThrownBy([] { return Context({.device = Device::kCuda, .cuda_index = 999}); }),
            ErrorKind::kDevice);
}

TEST_F(Api, ValuesGoToTheDeviceAndBack) {
  Buffer<int> buffer = Moved(ToDevice(context(), std::vector{1, 2, 3}));
  context().Synchronize();
  EXPECT_EQ(ToHost(context(), buffer), (std::vector{1, 2, 3}));
  EXPECT_EQ(context().peak_buffer_bytes(), 3 * sizeof(int));
  const Span<int> all = buffer;
  all[2] = 4;
  const Span<const int> tail = buffer.span().subspan(1, 2);
  EXPECT_EQ(ToHost(context(), tail), (std::vector{2, 4}));
  EXPECT_EQ(tail.data(), buffer.data() + 1);
  EXPECT_EQ(Span<int>(buffer.data(), buffer.size()).size(), 3);
  EXPECT_TRUE(Buffer<int>().empty() && Span<int>().empty());
}

TEST_F(Api, LensesHaveTheNamesAndIdsOfColmap) {
  int id = 0;
  for (const auto& [lens, name] : {std::pair(Lens::kSimplePinhole, "SIMPLE_PINHOLE"),
                                   {Lens::kPinhole, "PINHOLE"},
                                   {Lens::kSimpleRadial, "SIMPLE_RADIAL"},
                                   {Lens::kRadial, "RADIAL"},
                                   {Lens::kOpenCv, "OPENCV"},
                                   {Lens::kOpenCvFisheye, "OPENCV_FISHEYE"}}) {
    EXPECT_EQ(LensNamed(name), lens);
    EXPECT_EQ(Describe(lens).name, name);
    EXPECT_LE(Describe(lens).parameter_count, kMaxLensParameters);
    EXPECT_EQ(kLenses.at(id).lens, lens);
    EXPECT_EQ(static_cast<int>(lens), id++);
  }
  const LensDescription& radial = Describe(Lens::kRadial);
  EXPECT_EQ(radial.focal_count, 1);
  const Camera by_hand{.id = 1,
                       .lens = Lens::kRadial,
                       .width = 100,
                       .height = 50,
                       .parameters = {120, 49.5, 24.5},
                       .has_focal_prior = false};
  EXPECT_EQ(CentredCamera(Lens::kRadial, 100, 50, GuessFocalPx(100, 50)).parameters,
            by_hand.parameters);
}

TEST_F(Api, FilesAppearWhole) {
  EXPECT_EQ(KindThrownBy([&] { WriteWholeFile(folder() / "new/note", "text"); }),
            ErrorKind::kUnwritableOutput);
  PrepareOutputFolder(folder() / "new");
  WriteWholeFile(folder() / "new/note", "text");
  EXPECT_EQ(ReadBytes(folder() / "new/note"), "text");
  EXPECT_STREQ(Error(ErrorKind::kInvalidArgument, "cause").what(), "cause");
}

TEST_F(Api, AStagedResultReplacesAnEarlierOne) {
  {
    const FolderLock lock(folder() / "out");
    WriteWholeFile(folder() / "out/a", "the user's");
  }
  StagedFolder out(folder() / "out");
  WriteWholeFile(out.Stage("a"), "ours");
  EXPECT_FALSE(out.Wrote("a"));
  EXPECT_EQ(ReadBytes(out.Commit().at(0)), "the user's");
  EXPECT_EQ(ReadBytes(out.folder() / "a"), "ours");
  out.Retire("a");
  out.Commit();
  EXPECT_FALSE(std::filesystem::exists(out.folder() / "a"));
}

}  // namespace
}  // namespace user
