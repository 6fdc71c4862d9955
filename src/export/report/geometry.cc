#include "export/report/geometry.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "formats/binary_writer.h"

namespace rayweld {
namespace {

constexpr double kStepsPerUnit = 4096;
constexpr double kMostSteps = 32767;

bool IsInReach(const Vec3d& place) { return Norm(place) * kStepsPerUnit < kMostSteps; }

void AppendPoint(const Vec3d& place, const std::array<std::uint8_t, 3>& colour,
                 std::string& bytes) {
  for (const double value : place.entries)
    AppendBinary(bytes, static_cast<std::int16_t>(std::lround(value * kStepsPerUnit)));
  for (const std::uint8_t level : colour) AppendBinary(bytes, level);
}

}  // namespace

std::string Base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  for (std::size_t i = 0; i < bytes.size(); i += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - i);
    std::uint32_t group = 0;
    for (std::size_t k = 0; k < count; ++k) {
      group |= std::uint32_t{static_cast<std::uint8_t>(bytes[i + k])} << (16 - 8 * k);
    }
    for (std::size_t k = 0; k <= count; ++k)
      text[i / 3 * 4 + k] = kDigits[group >> (18 - 6 * k) & 63U];
  }
  return text;
}

std::string PackPoints(const Model& model, const ViewerFrame& frame, std::size_t most) {
  const std::size_t count = std::min(model.points.size(), most);
  std::string bytes;
  for (std::size_t i = 0; i < count; ++i) {
    const Point& point = model.points[i * model.points.size() / count];
    const Vec3d place = frame.Place(Vec3d{point.position});
    if (IsInReach(place)) AppendPoint(place, point.colour, bytes);
  }
  return Base64(bytes);
}

nlohmann::json PackDense(const DensePreview& dense, const ViewerFrame& frame) {
  const auto place_of = [&](const std::array<float, 3>& position) {
    return frame.Place(Cast<double>(Vec3f{position}) + Vec3d{dense.cloud.origin});
  };
  std::string cloud;
  for (const DensePoint& point : dense.cloud.points) {
    if (const Vec3d place = place_of(point.position); IsInReach(place))
      AppendPoint(place, point.colour, cloud);
  }
  const Mesh& mesh = dense.mesh;
  std::string vertices;
  std::vector<bool> is_shown;
  for (std::size_t i = 0; i < mesh.vertices.size(); ++i) {
    is_shown.push_back(IsInReach(place_of(mesh.vertices[i])));
    AppendPoint(is_shown[i] ? place_of(mesh.vertices[i]) : Vec3d{}, mesh.colours[i], vertices);
  }
  std::string triangles;
  for (const Triangle& triangle : mesh.triangles) {
    if (!is_shown[triangle[0]] || !is_shown[triangle[1]] || !is_shown[triangle[2]]) continue;
    for (const std::uint32_t vertex : triangle) AppendBinary(triangles, vertex);
  }
  return {{"cloud", Base64(cloud)},
          {"vertices", Base64(vertices)},
          {"triangles", Base64(triangles)},
          {"all_points", dense.all_points},
          {"all_triangles", dense.all_triangles}};
}

}  // namespace rayweld
