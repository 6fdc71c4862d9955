#include "rayweld/report.h"

#include <gmock/gmock.h>

#include "support/files.h"

namespace rayweld {
namespace {

TEST(ReportTest, StaysUnder10MegabytesForAHugeJob) {
  constexpr int kPhotos = 12'000;
  PhotoReconstruction job{.models = {Model()}, .device = "cpu"};
  Model& model = job.models.front();
  model.cameras = {CentredCamera(Lens::kPinhole, 640, 480, 500)};
  for (int i = 0; i < kPhotos; ++i) {
    job.photos.push_back({.name = std::string(60, '<'), .thumbnail_jpeg = std::string(1500, 'x')});
    model.views.push_back({.id = static_cast<std::uint32_t>(i + 1)});
    for (int k = 1; k < 9; ++k) job.links.push_back({{i, (i + k) % kPhotos}, 10'000});
  }
  for (int i = 0; i < 700'000; ++i) model.points.push_back({.position = {i * 1e-6, 0, 1}});
  model.track_offsets.resize(model.points.size() + 1);
  job.skipped = {{"last.jpg", "it is cut short"}};

  const ScratchFolder folder;
  WriteReportPage(folder / "report.html", job);
  const std::string page = ReadBytes(folder / "report.html");
  EXPECT_LT(page.size(), 10'000'000U);
  EXPECT_NE(page.find("it is cut short"), std::string::npos);
}

}  // namespace
}  // namespace rayweld
