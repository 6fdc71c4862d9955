// By the LAS specification 1.4, R15: the public header block, one variable length record, and
// point data records of format 7.
#include "formats/las.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string>

#include "formats/binary_writer.h"
#include "rayweld/files.h"

namespace rayweld {
namespace {

constexpr double kLasStep = 1e-4;
constexpr std::uint16_t kLasHeaderBytes = 375;
constexpr std::uint16_t kLasPointBytes = 36;

void AppendPadded(std::string& bytes, std::string_view text, std::size_t size) {
  bytes.append(text).append(size - text.size(), '\0');
}

std::string CrsRecord(std::string_view wkt) {
  constexpr std::uint16_t kWktRecord = 2112;
  if (wkt.empty()) return {};
  std::string bytes(2, '\0');
  AppendPadded(bytes, "LASF_Projection", 16);
  AppendBinary(bytes, kWktRecord);
  AppendBinary(bytes, static_cast<std::uint16_t>(wkt.size() + 1));
  AppendPadded(bytes, "OGC coordinate system WKT", 32);
  AppendPadded(bytes, wkt, wkt.size() + 1);
  return bytes;
}

std::string LasHeader(std::uint64_t count, const Vec3d& offset, const Vec3d& least,
                      const Vec3d& most, std::size_t crs_bytes) {
  constexpr std::uint16_t kCrsIsWkt = 16;  // Format 7 demands it.
  std::string bytes;
  AppendPadded(bytes, "LASF", 6);
  AppendBinary(bytes, kCrsIsWkt);
  bytes.append(16, '\0').append("\1\4");  // No project id; the version.
  AppendPadded(bytes, "OTHER", 32);
  AppendPadded(bytes, "rayweld", 32);
  bytes.append(4, '\0');  // No date, so that a rerun gives the same bytes.
  AppendBinary(bytes, kLasHeaderBytes);
  AppendBinary(bytes, static_cast<std::uint32_t>(kLasHeaderBytes + crs_bytes));
  AppendBinary(bytes, std::uint32_t{crs_bytes > 0});
  AppendBinary(bytes, std::uint8_t{7});
  AppendBinary(bytes, kLasPointBytes);
  bytes.append(24, '\0');  // The counts of older versions.
  for (int axis = 0; axis < 3; ++axis) AppendBinary(bytes, kLasStep);
  for (const double value : offset.entries) AppendBinary(bytes, value);
  for (int axis = 0; axis < 3; ++axis) {
    for (const Vec3d& bound : {most, least})
      AppendBinary(bytes, offset[axis] + kLasStep * bound[axis]);
  }
  bytes.append(20, '\0');  // No waveforms and no extended records.
  AppendBinary(bytes, count);
  AppendBinary(bytes, count);  // All are first returns.
  bytes.resize(kLasHeaderBytes);
  return bytes;
}

}  // namespace

void WriteLas(const std::filesystem::path& path, std::span<const Vec3d> positions,
              std::span<const Point> points, const Vec3d& offset, std::string_view wkt) {
  constexpr double kMostSteps = 2e9;
  constexpr std::uint8_t kFirstOfOneReturn = 0x11;
  const std::string crs = CrsRecord(wkt);
  std::string bytes = std::string(kLasHeaderBytes, '\0') + crs;
  bytes.reserve(bytes.size() + kLasPointBytes * positions.size());
  std::uint64_t count = 0;
  Vec3d least{};
  Vec3d most{};
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const Vec3d steps = (positions[i] - offset) / kLasStep;
    if (!(Norm(steps) < kMostSteps)) continue;
    for (int axis = 0; axis < 3; ++axis) {
      const double value = std::round(steps[axis]);
      AppendBinary(bytes, static_cast<std::int32_t>(value));
      least[axis] = count == 0 ? value : std::min(least[axis], value);
      most[axis] = count == 0 ? value : std::max(most[axis], value);
    }
    bytes.append(2, '\0');  // No intensity.
    AppendBinary(bytes, kFirstOfOneReturn);
    bytes.append(15, '\0');  // No flags, class, scan angle, source or time.
    for (const std::uint8_t value : points[i].colour)
      AppendBinary(bytes, static_cast<std::uint16_t>(257 * value));
    ++count;
  }
  WriteWholeFile(
      path, bytes.replace(0, kLasHeaderBytes, LasHeader(count, offset, least, most, crs.size())));
}

}  // namespace rayweld
