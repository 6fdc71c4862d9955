#include <fmt/core.h>

#include "rayweld/image_io.h"
#include "support/backend_test.h"
#include "support/files.h"

namespace rayweld {
namespace {

using namespace std::string_literals;

/// Of a JPEG whose XMP has these attributes and elements, and the padding that cameras add.
PhotoMetadata WithXmp(std::string_view attributes, std::string_view elements = "", int width = 64) {
  const ScratchFolder folder;
  HostImage image{.width = width, .height = 32, .format = PixelFormat::kGrey8};
  image.bytes.resize(32 * width);
  WriteImage(folder / "a.jpg", image.view());
  const std::string packet =
      "http://ns.adobe.com/xap/1.0/\0"s +
      fmt::format(
          "<?xpacket begin=''?><x:xmpmeta><rdf:RDF><rdf:Description {}>{}</rdf:Description>"
          "</rdf:RDF></x:xmpmeta>",
          attributes, elements) +
      "\0\0"s;
  const std::size_t size = packet.size() + 2;
  const std::string marker{'\xFF', '\xE1', static_cast<char>(size / 256), static_cast<char>(size)};
  WriteBytes(folder / "a.jpg", ReadBytes(folder / "a.jpg").insert(2, marker + packet));
  return ReadPhoto(folder / "a.jpg").metadata;
}

TEST(XmpTest, OnlyTheWholeSphereIsAPanorama) {
  const auto is_panorama = [](std::string_view projection, int rows, int width) {
    const std::string elements = fmt::format(
        "<GPano:ProjectionType>\n {} </GPano:ProjectionType><GPano:CroppedAreaImageHeightPixels>{}"
        "</GPano:CroppedAreaImageHeightPixels>",
        projection, rows);
    const PhotoMetadata photo = WithXmp("GPano:FullPanoHeightPixels='2688'", elements, width);
    EXPECT_NE(photo.is_panorama, photo.is_partial_panorama);
    return photo.is_panorama;
  };
  EXPECT_TRUE(is_panorama("equirectangular", 2688, 64));
  EXPECT_FALSE(is_panorama("cylindrical", 2688, 64));
  EXPECT_FALSE(is_panorama("equirectangular", 1344, 64));
  EXPECT_FALSE(is_panorama("equirectangular", 2688, 48));  // Cropped by an editor.
}

TEST(XmpTest, ReadsADronesPositionAndAngles) {
  const PhotoMetadata drone = WithXmp(
      "d:GpsLatitude='-33.5' d:GpsLongtitude='+151.25' d:AbsoluteAltitude='+112.5' "
      "d:RelativeAltitude='+70.10' d:GimbalYawDegree='+98.00' d:GimbalPitchDegree='-89.90' "
      "d:GimbalRollDegree='+0.00' d:FlightXSpeed='-3' d:FlightYSpeed='4'");
  ASSERT_TRUE(drone.gps && drone.gimbal);
  EXPECT_EQ(drone.gps->latitude_deg, -33.5);
  EXPECT_EQ(drone.gps->longitude_deg, 151.25);
  EXPECT_EQ(drone.gps->altitude_m, 112.5);
  EXPECT_EQ(drone.gps->horizontal_accuracy_m, std::nullopt);
  EXPECT_EQ(drone.relative_altitude_m, 70.1);
  EXPECT_EQ(drone.gimbal->yaw_deg, 98);
  EXPECT_EQ(drone.gimbal->pitch_deg, -89.9);
  EXPECT_EQ(drone.speed_m_s, 5);
  EXPECT_FALSE(
      WithXmp("d:GimbalYawDegree='0' d:GimbalPitchDegree='0' d:GimbalRollDegree='0'").gimbal);
}

TEST(XmpTest, OnlyAFixedRtkSolutionIsTakenAtItsWord) {
  const auto accuracy = [](const std::string& attributes) {
    const GpsFix fix = WithXmp("d:GpsLatitude='1' d:GpsLongitude='2' " + attributes).gps.value();
    return std::pair(fix.horizontal_accuracy_m.value_or(0), fix.vertical_accuracy_m.value_or(0));
  };
  const std::string stated = "d:RtkStdLon='0.01' d:RtkStdLat='0.012' d:RtkStdHgt='0.03' ";
  EXPECT_EQ(accuracy(stated + "d:RtkFlag='50'"), std::pair(0.012, 0.03));
  EXPECT_EQ(accuracy(stated + "d:RtkFlag='34'"), std::pair(0.2, 0.4));
  EXPECT_EQ(accuracy(stated + "d:RtkFlag='0'"), std::pair(0.0, 0.0));
  EXPECT_EQ(accuracy("Camera:GPSXYAccuracy='1/4' Camera:GPSZAccuracy='nan'"), std::pair(0.25, 0.0));
}

TEST(XmpTest, WhatIsDamagedIsLeftOut) {
  EXPECT_FALSE(WithXmp("d:GpsLatitude='91' d:GpsLongitude='2'").gps);
  EXPECT_FALSE(WithXmp("d:RelativeAltitude='12,5'").relative_altitude_m);
  EXPECT_FALSE(WithXmp("", "<d:RelativeAltitude>12&5</d:RelativeAltitude>").relative_altitude_m);
}

}  // namespace
}  // namespace rayweld
