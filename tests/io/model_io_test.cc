#include "rayweld/model_io.h"

#include <cstring>
#include <functional>
#include <set>
#include <string>

#include "support/backend_test.h"
#include "support/files.h"

namespace rayweld {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

Model SmallModel() {
  return {
      .cameras = {{.id = 7, .width = 640, .height = 480, .parameters = {500, 319.5, 239.5, -0.1}}},
      .views = {{.id = 3, .name = "a b/\u00e7.jpg", .pixels = {{1, 2}, {10.25, 20}}},
                {.id = 5, .name = "empty.jpg"},
                {.id = 9,
                 .name = "c.jpg",
                 .camera_from_world = {.rotation = {0, 1, 0, 0}, .translation = {0.1, 2, 3}},
                 .pixels = {{0, 0}}}},
      .points = {{.id = 4, .position = {1, 2, 1e-7}, .colour = {9, 8, 255}, .error_px = 0.25}},
      .track_offsets = {0, 2},
      .observations = {{.view = 0, .feature = 1}, {.view = 2, .feature = 0}}};
}

std::set<std::string> Names(const std::filesystem::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    names.insert(entry.path().filename());
  }
  return names;
}

void ExpectSmallModel(const Model& model) {
  const ScratchFolder folder;
  WriteModel(folder.path(), model, {.format = ModelFormat::kText});
  EXPECT_THAT(ReadBytes(folder / "cameras.txt"),
              EndsWith("\n7 SIMPLE_RADIAL 640 480 500 320 240 -0.1\n"));
  EXPECT_THAT(ReadBytes(folder / "images.txt"),
              EndsWith("\n3 1 0 0 0 0 0 0 7 a b/\u00e7.jpg\n1.5 2.5 -1 10.75 20.5 4\n"
                       "5 1 0 0 0 0 0 0 7 empty.jpg\n\n"
                       "9 0 1 0 0 0.1 2 3 7 c.jpg\n0.5 0.5 4\n"));
  EXPECT_THAT(ReadBytes(folder / "points3D.txt"), EndsWith("\n4 1 2 1e-07 9 8 255 0.25 3 1 9 0\n"));
}

TEST(ModelIoTest, WritesColmapsTextWithItsHalfPixelShift) { ExpectSmallModel(SmallModel()); }

TEST(ModelIoTest, ReadsBothEncodingsWithoutLoss) {
  for (const ModelFormat format : {ModelFormat::kBinary, ModelFormat::kText}) {
    const ScratchFolder folder;
    WriteModel(folder / "new/0", SmallModel(), {.format = format});
    ExpectSmallModel(ReadModel(folder / "new/0"));
  }
}

TEST(ModelIoTest, ReadsTextFromWindows) {
  const ScratchFolder folder;
  WriteBytes(folder / "cameras.txt",
             "\xEF\xBB\xBF# comment\r\n\r\n7\tSIMPLE_RADIAL  640 480 500 320 240 -0.1 \r\n");
  WriteBytes(folder / "images.txt",
             "3 1 0 0 0 0 0 0 7 a b/\u00e7.jpg\r\n1.5 2.5 -1 10.75 20.5 4\r\n\r\n"
             "5 1 0 0 0 0 0 0 7 empty.jpg\r\n\r\n9 0 1 0 0 0.1 2 3 7 c.jpg\r\n0.5 0.5 4");
  WriteBytes(folder / "points3D.txt", "4 1 2 1e-07 9 8 255 0.25 3 1 9 0\r\n");
  ExpectSmallModel(ReadModel(folder.path()));
}

std::string Replaced(std::string text, std::string_view old, std::string_view with) {
  for (std::size_t at = text.find(old); at != std::string::npos;
       at = text.find(old, at + with.size())) {
    text.replace(at, old.size(), with);
  }
  return text;
}

TEST(ModelIoTest, ReadsTextHoweverAnEditorSavedIt) {
  const auto utf16 = [](const std::string& text) {
    std::string wide = "\xFF\xFE";
    for (const char letter : Replaced(text, "\u00e7", "\xE7")) wide.append({letter, '\0'});
    return wide;
  };
  const std::vector<std::function<std::string(const std::string&)>> edits{
      [](const auto& text) { return Replaced(text, "\n", "\n\n \t\n"); },
      [](const auto& text) { return Replaced(text, "\n\n", "\n"); },
      [](const auto& text) { return Replaced(text, "\n", "\n# A note\n"); },
      [](const auto& text) { return Replaced(text, "\n", "\r"); },
      [](const auto& text) { return Replaced(Replaced(text, " ", "\t"), "a\tb", "a b"); },
      [](const auto& text) { return Replaced(text, " 2", " +2"); },
      utf16};
  const ScratchFolder folder;
  for (const auto& edit : edits) {
    WriteModel(folder.path(), SmallModel(), {.format = ModelFormat::kText});
    for (const char* name : {"cameras.txt", "images.txt", "points3D.txt"}) {
      WriteBytes(folder / name, edit(ReadBytes(folder / name)));
    }
    SCOPED_TRACE(ReadBytes(folder / "images.txt"));
    ExpectSmallModel(ReadModel(folder.path()));
  }
}

TEST(ModelIoTest, TellsImagesWithNumbersForNamesFromFeatures) {
  const ScratchFolder folder;
  WriteBytes(folder / "cameras.txt", "1 SIMPLE_PINHOLE 640 480 500 320 240");
  WriteBytes(folder / "images.txt",
             "1 1 0 0 0 0 0 0 1 001\n\n2 1 0 0 0 0 0 0 1 002\n\n1 2 -1 3 4 -1 5 6 -1 7 8 -1\n");
  WriteBytes(folder / "points3D.txt", "");
  const Model model = ReadModel(folder.path());
  ASSERT_EQ(model.views.size(), 2);
  EXPECT_EQ(model.views[0].pixels.size(), 0);
  EXPECT_EQ(model.views[1].pixels.size(), 4);
}

TEST(ModelIoTest, RefusesBrokenFilesByName) {
  const ScratchFolder folder;
  EXPECT_THAT([&] { ReadModel(folder.path()); }, ThrowsError("no cameras.bin"));
  WriteModel(folder.path(), SmallModel());
  const std::string whole = ReadBytes(folder / "images.bin");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    WriteBytes(folder / "images.bin", whole.substr(0, size));
    EXPECT_THAT([&] { ReadModel(folder.path()); }, ThrowsError("images.bin: the file ends early"));
  }
  WriteModel(folder.path(), SmallModel(), {.format = ModelFormat::kText});
  WriteBytes(folder / "points3D.txt", "\n4 1 2 3 9 8 7 0.25 3 2\n");
  EXPECT_THAT([&] { ReadModel(folder.path()); },
              ThrowsError("points3D.txt: line 2: image 3 has no feature 2"));
  WriteBytes(folder / "cameras.txt", "7 PINHOLE 640 480 500,5 500 320 240\n");
  EXPECT_THAT([&] { ReadModel(folder.path()); }, ThrowsError("\"500,5\" is not a number"));
  WriteBytes(folder / "cameras.txt", "7 OMNI 640 480 1 1 1 1 1\n");
  EXPECT_THAT([&] { ReadModel(folder.path()); }, ThrowsError("OMNI is not supported"));
}

TEST(ModelIoTest, ReplacesAnOlderModelAndNothingElse) {
  const ScratchFolder folder;
  WriteModel(folder.path(), SmallModel(), {.format = ModelFormat::kText});
  WriteBytes(folder / "frames.txt", "1 1 1 0 0 0 0 0 0 1 CAMERA 7 3\n");
  WriteBytes(folder / "notes.txt", "mine");
  WriteModel(folder.path(), SmallModel());
  EXPECT_THAT(Names(folder.path()),
              ElementsAre("cameras.bin", "images.bin", "notes.txt", "points3D.bin"));
}

TEST(ModelIoTest, TakesNoOtherFileForPartOfAModel) {
  for (const char* name : {"cameras", "images", "points3D", "rigs", "frames"}) {
    for (const char* text : {"a.jpg\nb.jpg\n", "1\n2\n3\n", "# Notes\n", "1 0.04 frame 1.png\n"}) {
      for (const char* extension : {".txt", ".bin"}) {
        const ScratchFolder folder;
        const std::string file = std::string(name) + extension;
        WriteBytes(folder / file, text);
        EXPECT_THAT([&] { WriteModel(folder.path(), SmallModel()); }, ThrowsError(file));
        EXPECT_THAT(Names(folder.path()), ElementsAre(file));
      }
    }
  }
}

TEST(ModelIoTest, AFailedWriteLeavesTheOlderModel) {
  const ScratchFolder folder;
  WriteModel(folder.path(), SmallModel());
  Model model = SmallModel();
  model.cameras[0].width = 1;
  model.views[0].name = "two\nlines";
  EXPECT_THAT([&] { WriteModel(folder.path(), model, {.format = ModelFormat::kBinaryAndText}); },
              ThrowsError("line break"));
  model.observations[1] = model.observations[0];
  EXPECT_THAT([&] { WriteModel(folder.path(), model); }, ThrowsError("another track"));
  EXPECT_THAT(Names(folder.path()), ElementsAre("cameras.bin", "images.bin", "points3D.bin"));
  ExpectSmallModel(ReadModel(folder.path()));
}

TEST(ModelIoTest, WritesAColouredPly) {
  const ScratchFolder folder;
  WritePly(folder / "points.ply", SmallModel());
  const std::string bytes = ReadBytes(folder / "points.ply");
  EXPECT_THAT(bytes, HasSubstr("\nelement vertex 1\n"));
  const std::string body = bytes.substr(bytes.find("end_header\n") + 11);
  ASSERT_EQ(body.size(), 15);
  std::array<float, 3> position{};
  std::memcpy(position.data(), body.data(), sizeof position);
  EXPECT_THAT(position, ElementsAre(1.0F, 2.0F, 1e-7F));
  EXPECT_EQ(body.substr(12), "\x09\x08\xFF");
}

TEST(ModelIoTest, KeepsUtmCoordinatesInAPly) {
  const ScratchFolder folder;
  Model model = SmallModel();
  model.points[0].position = {512'345.678, 5'412'345.678, 301.234};
  WritePly(folder / "points.ply", model);
  const std::string bytes = ReadBytes(folder / "points.ply");
  EXPECT_THAT(bytes, HasSubstr("property double x\nproperty double y\nproperty double z\n"));
  const std::string body = bytes.substr(bytes.find("end_header\n") + 11);
  ASSERT_EQ(body.size(), 27);
  std::array<double, 3> position{};
  std::memcpy(position.data(), body.data(), sizeof position);
  EXPECT_EQ(position, model.points[0].position);
}

}  // namespace
}  // namespace rayweld
