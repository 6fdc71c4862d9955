#include "codecs/xmp.h"

#include <expat.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <memory>
#include <new>

#include "codecs/exif.h"

namespace rayweld {
namespace {

/// Without their prefixes, which a writer is free to choose.
constexpr auto kNames = std::to_array<std::string_view>(
    {// GPano.
     "ProjectionType", "FullPanoWidthPixels", "FullPanoHeightPixels", "CroppedAreaImageWidthPixels",
     "CroppedAreaImageHeightPixels",
     // DJI, some of whose firmware misspells the longitude.
     "GpsLatitude", "GpsLongitude", "GpsLongtitude", "AbsoluteAltitude", "RelativeAltitude",
     "RtkFlag", "RtkStdLon", "RtkStdLat", "RtkStdHgt", "GimbalYawDegree", "GimbalPitchDegree",
     "GimbalRollDegree", "FlightXSpeed", "FlightYSpeed",
     // Pix4D's, which senseFly, Parrot, Skydio and others write.
     "GPSXYAccuracy", "GPSZAccuracy"});

/// The values of kNames, whether they are attributes or elements. The handlers are called from C,
/// so they allocate nothing.
class Properties {
 public:
  explicit Properties(std::string_view packet)
      : parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
    constexpr std::size_t kMostBytes = 1'000'000;  // A JPEG's packet has at most 65,502.
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), Open, [](void* self, const char* /*name*/) {
      static_cast<Properties*>(self)->open_ = nullptr;
    });
    XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int size) {
      if (Value* value = static_cast<Properties*>(self)->open_) value->Append({text, text + size});
    });
    // XMP has no document type, and so no entities to expand.
    XML_SetStartDoctypeDeclHandler(
        parser_.get(), [](void* self, const char*, const char*, const char*, int) {
          XML_StopParser(static_cast<Properties*>(self)->parser_.get(), XML_FALSE);
        });
    // Cameras pad their packets with zeros, so what comes before an error counts.
    XML_Parse(parser_.get(), packet.data(), static_cast<int>(std::min(packet.size(), kMostBytes)),
              XML_TRUE);
    if (XML_GetErrorCode(parser_.get()) == XML_ERROR_NO_MEMORY) throw std::bad_alloc();
    if (open_ != nullptr) open_->size = 0;
  }

  std::string_view Text(std::string_view name) const {
    const Value& value = values_.at(std::ranges::find(kNames, name) - kNames.begin());
    return {value.letters.data(), value.size};
  }

  /// A decimal or a fraction, of at most the size of `most`.
  std::optional<double> Number(std::string_view name, double most) const {
    std::string_view text = Text(name);
    if (text.starts_with('+')) text.remove_prefix(1);
    const char* end = text.data() + text.size();
    double value = 0;
    double divisor = 1;
    auto read = std::from_chars(text.data(), end, value);
    if (read.ptr != end && *read.ptr == '/') read = std::from_chars(read.ptr + 1, end, divisor);
    if (read.ec != std::errc() || read.ptr != end || divisor == 0) return std::nullopt;
    return std::abs(value / divisor) <= most ? std::optional(value / divisor) : std::nullopt;
  }

 private:
  struct Value {
    void Append(std::string_view text) {
      for (const char letter : text) {
        if (letter > ' ' && size < letters.size()) letters[size++] = letter;
      }
    }
    std::array<char, 64> letters{};
    std::size_t size = 0;
  };

  /// Null for a name that is not wanted, or has its value already.
  Value* Find(std::string_view name) {
    const auto* found = std::ranges::find(kNames, name.substr(name.find(':') + 1));
    if (found == kNames.end()) return nullptr;
    Value& value = values_[found - kNames.begin()];
    return value.size == 0 ? &value : nullptr;
  }

  static void Open(void* self, const char* name, const char** attributes) {
    auto& properties = *static_cast<Properties*>(self);
    for (; *attributes != nullptr; attributes += 2) {
      if (Value* value = properties.Find(attributes[0])) value->Append(attributes[1]);
    }
    properties.open_ = properties.Find(name);
  }

  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_;
  std::array<Value, kNames.size()> values_{};
  Value* open_ = nullptr;
};

constexpr double kMostMetres = 100'000;

/// Editors keep the properties when they resize or crop a picture, so only proportions count.
bool IsWholeSphere(const Properties& xmp, int width, int height) {
  constexpr double kTolerance = 0.005;  // Rounding, and the few rows that some stitchers drop.
  constexpr double kMostPixels = 1e7;
  const auto agree = [](double a, double b) { return std::abs(a - b) <= kTolerance * b; };
  const auto is_whole = [&](std::string_view cropped, std::string_view full) {
    const std::optional<double> part = xmp.Number(cropped, kMostPixels);
    const std::optional<double> whole = xmp.Number(full, kMostPixels);
    return !part || !whole || agree(*part, *whole);
  };
  return xmp.Text("ProjectionType") == "equirectangular" && agree(width, 2.0 * height) &&
         is_whole("CroppedAreaImageWidthPixels", "FullPanoWidthPixels") &&
         is_whole("CroppedAreaImageHeightPixels", "FullPanoHeightPixels");
}

/// EXIF comes first, as programs that correct positions after the flight rewrite only that.
void AddPosition(const Properties& xmp, std::optional<GpsFix>& gps) {
  const auto latitude = xmp.Number("GpsLatitude", 90);
  auto longitude = xmp.Number("GpsLongitude", 180);
  if (!longitude) longitude = xmp.Number("GpsLongtitude", 180);
  const bool has_position = latitude && longitude && (*latitude != 0 || *longitude != 0);
  if (has_position && !(gps && gps->is_hemisphere_known)) {
    if (!gps) gps.emplace();
    gps->latitude_deg = *latitude;
    gps->longitude_deg = *longitude;
    gps->is_hemisphere_known = true;
  }
  if (gps && !gps->altitude_m) gps->altitude_m = xmp.Number("AbsoluteAltitude", kMostMetres);
}

void AddAccuracy(const Properties& xmp, GpsFix& gps) {
  // RtkFlag is 50 for a fixed solution, 32 to 49 for a floating one, 16 for a single point and 0
  // for none. Under 50, the stated deviations tell how much a position jitters, not how far off
  // it is.
  constexpr double kFixed = 50;
  constexpr double kFloating = 32;
  constexpr double kLeastFloatingM = 0.2;
  constexpr double kLeastSingleM = 1.5;
  const auto stated = [&](std::string_view name) {
    return StatedAccuracy(xmp.Number(name, kMostMetres));
  };
  auto horizontal = stated("GPSXYAccuracy");
  auto vertical = stated("GPSZAccuracy");
  if (const double flag = xmp.Number("RtkFlag", 255).value_or(kFixed); flag > 0) {
    const double least = flag >= kFixed ? 0 : (flag >= kFloating ? kLeastFloatingM : kLeastSingleM);
    if (const auto worse = std::max(stated("RtkStdLon"), stated("RtkStdLat")))
      horizontal = std::max(*worse, least);
    if (const auto height = stated("RtkStdHgt")) vertical = std::max(*height, 2 * least);
  }
  if (horizontal) gps.horizontal_accuracy_m = horizontal;
  if (vertical) gps.vertical_accuracy_m = vertical;
}

std::optional<GimbalAngles> GimbalOf(const Properties& xmp) {
  const auto yaw = xmp.Number("GimbalYawDegree", 360);
  const auto pitch = xmp.Number("GimbalPitchDegree", 360);
  const auto roll = xmp.Number("GimbalRollDegree", 360);
  // Some small drones write zeros wherever they look.
  if (!yaw || !pitch || !roll || (*yaw == 0 && *pitch == 0 && *roll == 0)) return std::nullopt;
  return GimbalAngles{*yaw, *pitch, *roll};
}

}  // namespace

void AddXmp(std::string_view packet, int width, int height, PhotoMetadata& metadata) {
  constexpr double kMostSpeed = 1000;
  if (packet.empty()) return;
  const Properties xmp(packet);
  metadata.is_panorama = IsWholeSphere(xmp, width, height);
  metadata.is_partial_panorama = !metadata.is_panorama && !xmp.Text("ProjectionType").empty();
  AddPosition(xmp, metadata.gps);
  if (metadata.gps) AddAccuracy(xmp, *metadata.gps);
  metadata.gimbal = GimbalOf(xmp);
  metadata.relative_altitude_m = xmp.Number("RelativeAltitude", kMostMetres);
  const auto north = xmp.Number("FlightXSpeed", kMostSpeed);
  const auto east = xmp.Number("FlightYSpeed", kMostSpeed);
  if (north && east) metadata.speed_m_s = std::hypot(*north, *east);
}

}  // namespace rayweld
