// Coordinate reference systems, through PROJ. It is loaded on demand, and never goes to the
// network.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "math/matrix.h"
#include "rayweld/image_io.h"

namespace rayweld {

enum class CrsKind : std::uint8_t {
  kGeographic,  ///< Longitude, then latitude.
  kProjected,   ///< East, then north.
  kLocal,       ///< A site's own grid, in metres, which lies nowhere on the Earth.
};

struct Crs {
  std::string name;  ///< One that PROJ takes. Every spelling of a zone of WGS84's UTM has the same.
  CrsKind kind = CrsKind::kProjected;
  double unit_m = 1;  ///< Unless it is geographic.
  double height_unit_m = 1;
  bool has_vertical_datum = false;
  std::string wkt;  ///< Empty if it is local, or if PROJ is missing and the rest is a guess.
};

inline constexpr std::string_view kWgs84 = "EPSG:4326";

/// Whether PROJ and its database are both there.
bool HasProj();
/// For the end of a message.
inline constexpr std::string_view kInstallProj = "install PROJ 9 and its data (libproj25)";

/// From an EPSG code, a PROJ string, WKT, "WGS84 UTM 11N" or "LOCAL". Throws kUnreadableInput.
Crs ParseCrs(std::string_view text);

/// The EPSG code of the UTM zone that holds a place.
std::string UtmZoneOf(const GpsFix& fix);

/// Converts x and y, and leaves z. What lies outside a system's domain becomes infinite.
class Conversion {
 public:
  Conversion(std::string_view from, std::string_view to);
  Conversion(Conversion&&) noexcept;
  Conversion& operator=(Conversion&&) noexcept;
  Conversion(const Conversion&) = delete;
  Conversion& operator=(const Conversion&) = delete;
  ~Conversion();

  void Forward(std::span<Vec3d> points) const;
  void Backward(std::span<Vec3d> points) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rayweld
