#include "rayweld/calibration.h"

#include <string>
#include <vector>

#include "user.h"

namespace user {
namespace {

using namespace rayweld;
using Numbers = std::vector<double>;

/// What a calibration of a 640x480 photo is refused with, if it is.
std::string Complaint(Lens lens, std::string_view list) {
  try {
    Camera camera{.lens = lens, .width = 640, .height = 480};
    const Numbers numbers = ParseCameraParameters(list, lens);
    std::copy(numbers.begin(), numbers.end(), camera.parameters.begin());
    CheckCalibration(camera, "a.jpg");
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST_F(Api, LensesAreFoundInAnyCase) {
  EXPECT_EQ(FindLens("OpenCV_fisheye"), Lens::kOpenCvFisheye);
  EXPECT_EQ(FindLens("double_sphere"), std::nullopt);
}

TEST_F(Api, ACalibrationIsReadAsColmapWritesIt) {
  for (const char* list : {"216.5,120,90,-0.25", "216.5 120 90 -0.25", " 216.5, 120,90, -.25,",
                           "+2.165e2,0120,90.,-25e-2\n"}) {
    EXPECT_EQ(ParseCameraParameters(list, Lens::kSimpleRadial),
              (Numbers{216.5, 119.5, 89.5, -0.25}))
        << list;
  }
  EXPECT_EQ(KindThrownBy([] { CheckCameraParameters(Numbers{1, 2}, Lens::kSimplePinhole); }),
            ErrorKind::kInvalidArgument);
}

TEST_F(Api, ExtremeLensesPass) {
  EXPECT_EQ(Complaint(Lens::kSimpleRadial, "20000,320,240,30"),
            "");  // A telephoto: 1% at a corner.
  EXPECT_EQ(Complaint(Lens::kOpenCv, "900,900,320,240,0.3,-12,0.01,0"), "");  // Overfitted.
  EXPECT_EQ(Complaint(Lens::kOpenCvFisheye, "150,150,320,240,0.3,-0.5,0.4,-0.2"), "");
  EXPECT_EQ(Complaint(Lens::kPinhole, "300,600,20,460"), "");  // Anamorphic, and cropped.
}

TEST_F(Api, AMisreadCalibrationIsRefusedWithItsCause) {
  const auto expect = [](Lens lens, const char* list, const char* words) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, words, Complaint(lens, list)) << list;
  };
  expect(Lens::kSimpleRadial, "615,615,320,240", "distortion is 240; they fit PINHOLE");
  expect(Lens::kSimpleRadial, "700,700,320,240", "outside it; they fit PINHOLE");
  expect(Lens::kPinhole, "615,320,240,0.01", "they fit SIMPLE_RADIAL");
  expect(Lens::kSimpleRadial, "615,615,320,240,0,0,0,0", "they fit OPENCV (");
  expect(Lens::kRadial, "615,615,320,240,0.1", "distortion is 240; they fit FOV");
  expect(Lens::kPinhole, "615,1,320,240", "focal length is 1 pixels");
  expect(Lens::kSimplePinhole, "nan,320,240", "focal length is nan");
  expect(Lens::kSimplePinhole, "615,320,inf", "parameter 3 is inf");
  for (const char* list :
       {"216,5 120 90", "216,5;120;90", "0x100,120,90,0", "216.5.5,120,90", ""}) {
    expect(Lens::kSimpleRadial, list, "decimal points");
  }
}

}  // namespace
}  // namespace user
