// Image files. Every call here may run on many threads at once.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "rayweld/image.h"

namespace rayweld {

inline constexpr std::int64_t kMaxPhotoPixels = 500'000'000;
inline constexpr int kMaxPhotoSide = 65'535;

/// A place on the WGS84 ellipsoid.
struct GpsFix {
  double latitude_deg = 0;   ///< North is positive.
  double longitude_deg = 0;  ///< East is positive.
  std::optional<double> altitude_m;
  std::optional<double> horizontal_accuracy_m;  ///< A standard deviation, if the receiver gave one.
  std::optional<double> vertical_accuracy_m;
  bool is_hemisphere_known = true;  ///< Otherwise the two angles may each have the wrong sign.
};

/// Where a drone's camera looked, as DJI states it.
struct GimbalAngles {
  double yaw_deg = 0;    ///< Clockwise from north.
  double pitch_deg = 0;  ///< 0 is level, and -90 straight down.
  double roll_deg = 0;
};

struct PhotoMetadata {
  std::string make;
  std::string model;
  int orientation = 1;  ///< EXIF's code, 1 to 8, for the turn that makes the pixels upright.
  std::optional<double> focal_px;  ///< In stored pixels, also if they were resized after capture.
  std::optional<GpsFix> gps;
  std::optional<double> taken_s;  ///< Seconds since 1970 by the camera's clock, in any time zone.
  std::optional<GimbalAngles> gimbal;
  std::optional<double> relative_altitude_m;  ///< Above the place of take-off.
  std::optional<double> speed_m_s;            ///< Of a drone, over the ground.
  bool is_panorama = false;                   ///< The picture is the whole sphere, equirectangular.
  bool is_partial_panorama = false;  ///< Its tags tell of a crop of that, or of another projection.
};

struct Photo {
  HostImage image;  ///< kGrey8 or kRgb24, as stored: the orientation is not applied.
  PhotoMetadata metadata;
  std::optional<HostImage> alpha;  ///< kGrey8, unless every pixel is opaque.
};

enum class Colours : std::uint8_t {
  kAsStored,
  kGrey,  ///< For a JPEG, this skips the work on colour.
};

struct ReadPhotoOptions {
  Colours colours = Colours::kAsStored;
};

/// Reads a file in one of the ImageCodecs, recognised by content. Deeper samples are scaled to 8
/// bits. Throws kUnreadableInput for a file that is cut short, damaged or too
/// large, with a message of the form "PATH: cause; remedy".
Photo ReadPhoto(const std::filesystem::path& path, const ReadPhotoOptions& options = {});

/// The mask of the photo with this relative name: for a.jpg, `masks`/a.jpg.png or else a.png.
std::optional<std::filesystem::path> FindMask(const std::filesystem::path& masks,
                                              const std::string& name);

/// A kGrey8 image of the photo's size that is zero where the mask file is black or the photo is
/// less than half opaque. Nothing if there is neither a file nor alpha. Throws kUnreadableInput for
/// a file of another size, unless it is that of the upright photo.
std::optional<HostImage> ReadMask(const Photo& photo,
                                  const std::optional<std::filesystem::path>& file);

/// The photo's pixels, turned and mirrored as its orientation says.
HostImage Upright(const Photo& photo);

/// Where a position in an image of `width` x `height` stored pixels lies once it is upright.
std::array<double, 2> UprightPixel(int orientation, int width, int height,
                                   const std::array<double, 2>& stored);

struct WriteImageOptions {
  int jpeg_quality = 95;  ///< 1 to 100.
};

/// Writes kGrey8 or kRgb24 pixels on the host in the format of the path's extension: .jpg, .jpeg,
/// .png, .pgm (always grey), .ppm (always colour) or .pnm, in upper or lower case.
void WriteImage(const std::filesystem::path& path, const ImageView& image,
                const WriteImageOptions& options = {});

/// The files in a folder and its subfolders that may be photos, as relative names in byte order.
/// Hidden files and folders are left out, as are sidecars, videos, text and models.
std::vector<std::string> ListPhotos(const std::filesystem::path& folder);

/// The formats that ReadPhoto reads, each with the library that decodes it.
std::vector<std::string> ImageCodecs();

}  // namespace rayweld
