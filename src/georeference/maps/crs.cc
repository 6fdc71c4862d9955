#include "georeference/maps/crs.h"

#include <proj.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <new>
#include <optional>
#include <set>
#include <sstream>

#include "platform/input_file.h"
#include "platform/plain_text.h"
#include "platform/shared_library.h"

#define PROJ(name) ProjLibrary().Find<decltype(proj_##name)>("proj_" #name)

namespace rayweld {
namespace {

/// Every release of PROJ 9 has this name.
const SharedLibrary& ProjLibrary() {
  static const SharedLibrary library("libproj.so.25");
  return library;
}

using ProjObject = std::unique_ptr<PJ, PJ* (*)(PJ*)>;

ProjObject Own(PJ* object) { return {object, PROJ(destroy)}; }

class ProjSession {
 public:
  ProjSession() : context_(PROJ(context_create)(), PROJ(context_destroy)) {
    if (!context_) throw std::bad_alloc();
    PROJ(log_func)(get(), nullptr, [](void*, int, const char*) {});
    PROJ(context_set_enable_network)(get(), 0);
  }

  PJ_CONTEXT* get() const { return context_.get(); }

  ProjObject Create(std::string_view name) const {
    std::string text(name);
    if (text.starts_with('+') && text.find("type=crs") == std::string::npos) text += " +type=crs";
    ProjObject crs = Own(PROJ(create)(get(), text.c_str()));
    if (!crs || PROJ(is_crs)(crs.get()) == 0) {
      Refuse("PROJ does not know the coordinate system \"{}\"; check it with `projinfo`",
             Shown(name));
    }
    return crs;
  }

  /// Without a datum shift that is bound to it.
  ProjObject Bare(ProjObject crs) const {
    if (PROJ(get_type)(crs.get()) != PJ_TYPE_BOUND_CRS) return crs;
    return Own(PROJ(get_source_crs)(get(), crs.get()));
  }

  /// The horizontal (0) or the vertical (1) part of a compound system. Any other is all horizontal.
  ProjObject Part(std::string_view name, int index) const {
    ProjObject crs = Create(name);
    if (PROJ(get_type)(crs.get()) == PJ_TYPE_COMPOUND_CRS)
      return Own(PROJ(crs_get_sub_crs)(get(), crs.get(), index));
    return index == 0 ? std::move(crs) : Own(nullptr);
  }

  double UnitOf(const ProjObject& crs) const {
    const ProjObject axes = Own(PROJ(crs_get_coordinate_system)(get(), crs.get()));
    double metres = 1;
    PROJ(cs_get_axis_info)(get(), axes.get(), 0, nullptr, nullptr, nullptr, &metres, nullptr,
                           nullptr, nullptr);
    return metres;
  }

  /// LAS asks for the first version of WKT, which cannot express every system.
  std::string WktOf(std::string_view name) const {
    constexpr std::array<const char*, 2> kOneLine{"MULTILINE=NO", nullptr};
    const ProjObject crs = Create(name);
    for (const PJ_WKT_TYPE type : {PJ_WKT1_GDAL, PJ_WKT2_2019}) {
      if (const char* wkt = PROJ(as_wkt)(get(), crs.get(), type, kOneLine.data())) return wkt;
    }
    Refuse("PROJ cannot describe \"{}\"; name the system by its EPSG code", Shown(name));
  }

 private:
  std::unique_ptr<PJ_CONTEXT, PJ_CONTEXT* (*)(PJ_CONTEXT*)> context_;
};

std::string InCapitals(std::string_view text) {
  std::string capitals(text);
  for (char& letter : capitals) {
    if (letter >= 'a' && letter <= 'z') letter += 'A' - 'a';
  }
  return capitals;
}

std::string UtmCode(int zone, bool is_south) {
  return fmt::format("EPSG:{}", (is_south ? 32700 : 32600) + zone);
}

std::optional<int> ZoneNumber(std::string_view digits) {
  int zone = 0;
  const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), zone).ptr;
  const bool is_zone = end == digits.data() + digits.size() && zone >= 1 && zone <= 60;
  return is_zone ? std::optional(zone) : std::nullopt;
}

/// The EPSG code of a PROJ string that says no more than WGS84, or a UTM zone of it.
std::optional<std::string> CodeOfProjString(const std::string& capitals) {
  std::istringstream stream(capitals);
  std::set<std::string> words;
  std::optional<int> zone;
  for (std::string word; stream >> word;) {
    if (word.starts_with("+ZONE=")) {
      zone = ZoneNumber(word.substr(6));
    } else {
      words.insert(word);
    }
  }
  if (words.erase("+DATUM=WGS84") + words.erase("+ELLPS=WGS84") == 0) return std::nullopt;
  for (const char* word : {"+UNITS=M", "+NO_DEFS", "+TYPE=CRS", "+NORTH"}) words.erase(word);
  const bool is_south = words.erase("+SOUTH") > 0;
  if (words.size() != 1) return std::nullopt;
  if (zone && words.contains("+PROJ=UTM")) return UtmCode(*zone, is_south);
  return words.contains("+PROJ=LONGLAT") ? std::optional(std::string(kWgs84)) : std::nullopt;
}

/// PROJ would take any other text for a name, and choose some system that has a similar one.
std::string CrsName(std::string_view text) {
  const std::string capitals = InCapitals(text);
  std::string packed = capitals;
  std::erase_if(packed, [](char letter) { return letter == ' ' || letter == '\t'; });
  if (packed.starts_with("+INIT=EPSG:") && packed.rfind('+') == 0) packed.erase(0, 6);
  if (packed == "WGS84") return std::string(kWgs84);
  if (packed == "LOCAL") return packed;
  if (packed.starts_with("EPSG:") || packed.starts_with("ESRI:")) {
    if (packed.size() > 5 && packed.find_first_not_of("0123456789+", 5) == std::string::npos)
      return packed;
  } else if (packed.starts_with("WGS84UTM") && (packed.ends_with('N') || packed.ends_with('S'))) {
    if (const auto zone = ZoneNumber(std::string_view(packed).substr(8, packed.size() - 9)))
      return UtmCode(*zone, packed.ends_with('S'));
  } else if (text.starts_with('+') || text.ends_with(']')) {
    return CodeOfProjString(capitals).value_or(std::string(text));
  }
  Refuse(
      "\"{}\" is not a coordinate system; write an EPSG code such as EPSG:32611, a PROJ string, "
      "WGS84 UTM 11N, or LOCAL for a site's own grid",
      Shown(text));
}

}  // namespace

bool HasProj() {
  static const bool is_there = [] {
    return ProjLibrary().is_loaded() &&
           PROJ(context_get_database_path)(ProjSession().get()) != nullptr;
  }();
  return is_there;
}

Crs ParseCrs(std::string_view text) {
  Crs crs{.name = CrsName(text)};
  if (crs.name == kWgs84) crs.kind = CrsKind::kGeographic;
  if (crs.name == "LOCAL") crs.kind = CrsKind::kLocal;
  if (crs.kind != CrsKind::kProjected || !HasProj()) return crs;

  const ProjSession proj;
  const ProjObject horizontal = proj.Bare(proj.Part(crs.name, 0));
  const PJ_TYPE type = PROJ(get_type)(horizontal.get());
  if (type == PJ_TYPE_GEOGRAPHIC_2D_CRS || type == PJ_TYPE_GEOGRAPHIC_3D_CRS) {
    crs.kind = CrsKind::kGeographic;
  } else if (type == PJ_TYPE_PROJECTED_CRS) {
    crs.unit_m = crs.height_unit_m = proj.UnitOf(horizontal);
  } else {
    Refuse(
        "{} is neither a projected nor a geographic coordinate system; use one that is, such as "
        "a UTM zone",
        Shown(crs.name));
  }
  if (ProjObject vertical = proj.Part(crs.name, 1)) {
    crs.height_unit_m = proj.UnitOf(proj.Bare(std::move(vertical)));
    crs.has_vertical_datum = true;
  }
  crs.wkt = proj.WktOf(crs.name);
  return crs;
}

std::string UtmZoneOf(const GpsFix& fix) {
  const int zone = static_cast<int>(std::floor((fix.longitude_deg + 180) / 6));
  return UtmCode(std::clamp(zone, 0, 59) + 1, fix.latitude_deg < 0);
}

struct Conversion::State {
  void Run(PJ_DIRECTION direction, std::span<Vec3d> points) const {
    if (points.empty()) return;
    PROJ(trans_generic)(operation.get(), direction, &points[0][0], sizeof(Vec3d), points.size(),
                        &points[0][1], sizeof(Vec3d), points.size(), nullptr, 0, 0, nullptr, 0, 0);
  }

  ProjSession proj;
  ProjObject operation = Own(nullptr);
};

Conversion::Conversion(std::string_view from, std::string_view to) {
  if (!HasProj())
    Refuse("converting {} to {} needs PROJ; {}", Shown(from), Shown(to), kInstallProj);
  state_ = std::make_unique<State>();
  const ProjSession& proj = state_->proj;
  const ProjObject operation = Own(PROJ(create_crs_to_crs_from_pj)(
      proj.get(), proj.Part(from, 0).get(), proj.Part(to, 0).get(), nullptr, nullptr));
  // This puts east before north, whatever order the systems' authorities give them.
  if (operation)
    state_->operation = Own(PROJ(normalize_for_visualization)(proj.get(), operation.get()));
  if (!state_->operation) {
    Refuse("PROJ cannot convert {} to {}; choose another system", Shown(from), Shown(to));
  }
}

Conversion::Conversion(Conversion&&) noexcept = default;
Conversion& Conversion::operator=(Conversion&&) noexcept = default;
Conversion::~Conversion() = default;

void Conversion::Forward(std::span<Vec3d> points) const { state_->Run(PJ_FWD, points); }
void Conversion::Backward(std::span<Vec3d> points) const { state_->Run(PJ_INV, points); }

}  // namespace rayweld
