#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <sstream>

#include "math/matrix.h"
#include "platform/input_file.h"
#include "platform/plain_text.h"
#include "rayweld/dense.h"

namespace rayweld {
namespace {

/// The vertices of a PLY file, which must be its first element.
class PlyVertices {
 public:
  explicit PlyVertices(const InputFile& file) {
    constexpr std::size_t kMostHeaderBytes = 65'536;
    std::istringstream header(file.Head(kMostHeaderBytes));
    std::string line;
    if (!std::getline(header, line) || !line.starts_with("ply"))
      Refuse("it is not a PLY file; check the path");
    for (int elements = 0; !line.starts_with("end_header");) {
      if (!std::getline(header, line) || header.eof()) RefuseCutShort();
      std::istringstream words(line);
      std::string keyword;
      std::string kind;
      std::string value;
      words >> keyword >> kind >> value;
      if (keyword == "format" && kind != "binary_little_endian")
        Refuse("its format is {}; save it as binary_little_endian", Shown(kind));
      if (keyword == "element" && ++elements == 1 && kind == "vertex")
        count_ = std::strtoull(value.c_str(), nullptr, 10);
      if (keyword == "property" && elements == 1) AddProperty(kind, value);
    }
    const auto start = static_cast<std::size_t>(header.tellg());
    if (stride_ == 0 || count_ > (file.size() - start) / stride_) RefuseCutShort();
    bytes_ = file.Read(start, count_ * stride_);
  }

  std::size_t size() const { return count_; }

  struct Property {
    std::size_t offset;
    std::size_t size;
    bool is_real;
  };
  using Triple = std::array<Property, 3>;

  /// Three floats or doubles, or else three bytes.
  std::optional<Triple> Find(const std::array<const char*, 3>& names, bool are_real) const {
    Triple triple{};
    for (int i = 0; i < 3; ++i) {
      const auto found = properties_.find(names[i]);
      if (found == properties_.end() ||
          !(are_real ? found->second.is_real : found->second.size == 1))
        return std::nullopt;
      triple[i] = found->second;
    }
    return triple;
  }

  Vec3d At(std::size_t vertex, const Triple& triple) const {
    Vec3d values{};
    for (int i = 0; const Property& property : triple) {
      const auto read = [&](auto value) -> double {
        std::memcpy(&value, &bytes_[vertex * stride_ + property.offset], sizeof value);
        return value;
      };
      values[i++] = property.size == 8   ? read(0.0)
                    : property.size == 4 ? read(0.0F)
                                         : read(std::uint8_t{});
    }
    return values;
  }

 private:
  void AddProperty(const std::string& type, const std::string& name) {
    static const std::map<std::string, std::size_t> sizes{
        {"char", 1},  {"uchar", 1},   {"int8", 1},   {"uint8", 1},  {"short", 2}, {"ushort", 2},
        {"int16", 2}, {"uint16", 2},  {"int", 4},    {"uint", 4},   {"int32", 4}, {"uint32", 4},
        {"float", 4}, {"float32", 4}, {"double", 8}, {"float64", 8}};
    if (!sizes.contains(type))
      Refuse("a vertex has a property of type {}; save it without that", Shown(type));
    properties_[name] = {stride_, sizes.at(type), type == "double" || type.starts_with("float")};
    stride_ += sizes.at(type);
  }

  std::size_t count_ = 0;
  std::size_t stride_ = 0;
  std::map<std::string, Property> properties_;
  std::string bytes_;
};

/// Halves a box along its longest side until it holds a small patch of the surface.
void MeasureSpacing(std::span<DensePoint*> points) {
  constexpr std::size_t kPatchPoints = 128;
  constexpr float kOverlap = 1.5F;  // Views each add their own points to some of a surface.
  std::array<std::pair<float, int>, 3> sides;
  for (int axis = 0; axis < 3; ++axis) {
    const auto [low, high] =
        std::ranges::minmax(points, {}, [axis](const DensePoint* p) { return p->position[axis]; });
    sides[axis] = {high->position[axis] - low->position[axis], axis};
  }
  std::ranges::sort(sides);
  if (points.size() <= kPatchPoints) {
    const float area = sides[2].first * std::hypot(sides[0].first, sides[1].first);
    for (DensePoint* point : points)
      point->size = std::sqrt(kOverlap * area / static_cast<float>(points.size()));
    return;
  }
  const std::size_t half = points.size() / 2;
  std::ranges::nth_element(
      points, points.begin() + static_cast<std::ptrdiff_t>(half), {},
      [axis = sides[2].second](const DensePoint* p) { return p->position[axis]; });
  MeasureSpacing(points.first(half));
  MeasureSpacing(points.subspan(half));
}

PointCloud ParseCloud(const InputFile& file) {
  constexpr double kMostCoordinate = 1e15;
  const PlyVertices vertices(file);
  const auto positions = vertices.Find({"x", "y", "z"}, true);
  const auto normals = vertices.Find({"nx", "ny", "nz"}, true);
  const auto colours = vertices.Find({"red", "green", "blue"}, false);
  if (!positions || !normals)
    Refuse("its vertices lack x y z or nx ny nz; pass a fused cloud, with normals");
  PointCloud cloud;
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    const Vec3d position = vertices.At(i, *positions);
    const Vec3d normal = Normalized(vertices.At(i, *normals));
    if (!(Norm(position) + Norm(normal) < kMostCoordinate)) continue;
    if (cloud.points.empty() && (*positions)[0].size == sizeof(double))
      cloud.origin = position.entries;
    cloud.points.push_back(
        {.position = Cast<float>(position - Vec3d{cloud.origin}).entries,
         .normal = Cast<float>(normal).entries,
         .colour = Cast<std::uint8_t>(colours ? vertices.At(i, *colours) : Vec3d{200, 200, 200})
                       .entries});
  }
  std::vector<DensePoint*> all(cloud.points.size());
  std::ranges::transform(cloud.points, all.begin(), [](DensePoint& point) { return &point; });
  if (!all.empty()) MeasureSpacing(all);
  return cloud;
}

}  // namespace

PointCloud ReadCloud(const std::filesystem::path& path) { return ParseFile(path, ParseCloud); }

}  // namespace rayweld
