// glTF 2.0, in one file.
#include <tiny_gltf.h>

#include <algorithm>
#include <future>
#include <sstream>

#include "base/require.h"
#include "codecs/codecs.h"
#include "math/rigid.h"
#include "rayweld/files.h"
#include "rayweld/mesh.h"

namespace rayweld {
namespace {

/// The shortest turn that takes `up` to +y, or half a turn about x.
Vec<double, 4> TurnUpright(const Vec3d& up) {
  const Vec3d unit = Normalized(up);
  const Vec<double, 4> turn{1 + unit[1], -unit[2], 0, unit[0]};
  return Norm(turn) > 1e-9 ? Normalized(turn) : Vec<double, 4>{0, 1, 0, 0};
}

class GlbBuilder {
 public:
  GlbBuilder() {
    gltf_.asset.version = "2.0";
    gltf_.asset.generator = "rayweld";
    gltf_.extensionsUsed = {kUnlit};
    gltf_.buffers.resize(1);
    gltf_.meshes.resize(1);
  }

  void Add(const TexturePage& page, const std::string& jpeg) {
    const auto index = static_cast<int>(gltf_.images.size());
    tinygltf::Image& image = gltf_.images.emplace_back();
    image.bufferView = AddView(jpeg.data(), jpeg.size(), 0);
    image.mimeType = "image/jpeg";
    gltf_.textures.emplace_back().source = index;
    // The photos hold the scene's light already.
    tinygltf::Material& material = gltf_.materials.emplace_back();
    material.pbrMetallicRoughness.baseColorTexture.index = index;
    material.pbrMetallicRoughness.metallicFactor = 0;
    material.extensions[kUnlit] = tinygltf::Value(tinygltf::Value::Object());
    material.doubleSided = true;

    tinygltf::Primitive& primitive = gltf_.meshes[0].primitives.emplace_back();
    primitive.mode = TINYGLTF_MODE_TRIANGLES;
    primitive.material = index;
    primitive.attributes["POSITION"] = AddAccessor(page.vertices, TINYGLTF_TYPE_VEC3);
    for (int axis = 0; axis < 3; ++axis) {
      const auto [low, high] =
          std::ranges::minmax(page.vertices, {}, [axis](const auto& p) { return p[axis]; });
      gltf_.accessors.back().minValues.push_back(low[axis]);
      gltf_.accessors.back().maxValues.push_back(high[axis]);
    }
    primitive.attributes["TEXCOORD_0"] = AddAccessor(page.texture_coordinates, TINYGLTF_TYPE_VEC2);
    primitive.indices = AddAccessor(page.triangles, TINYGLTF_TYPE_SCALAR);
  }

  std::string Finish(const TexturedMesh& mesh) && {
    Require(gltf_.buffers[0].data.size() < 4'000'000'000,
            "the mesh is too large for a GLB file; lower max_triangles");
    const Vec<double, 4> turn = TurnUpright({mesh.up});
    const Vec3d shift = RotationFromQuaternion(turn) * Vec3d{mesh.origin};
    tinygltf::Node& node = gltf_.nodes.emplace_back();
    node.mesh = 0;
    node.rotation = {turn[1], turn[2], turn[3], turn[0]};
    node.translation.assign(shift.entries.begin(), shift.entries.end());
    gltf_.scenes.emplace_back().nodes = {0};
    gltf_.defaultScene = 0;
    std::ostringstream bytes;
    Require(tinygltf::TinyGLTF().WriteGltfSceneToStream(&gltf_, bytes, false, true),
            "the mesh cannot be written as glTF; check its pages");
    return std::move(bytes).str();
  }

 private:
  static constexpr const char* kUnlit = "KHR_materials_unlit";

  int AddView(const void* data, std::size_t size, int target) {
    std::vector<unsigned char>& bytes = gltf_.buffers[0].data;
    bytes.resize(RoundUp<std::size_t>(bytes.size(), 4));
    tinygltf::BufferView& view = gltf_.bufferViews.emplace_back();
    view.buffer = 0;
    view.byteOffset = bytes.size();
    view.byteLength = size;
    view.target = target;
    const auto* first = static_cast<const unsigned char*>(data);
    bytes.insert(bytes.end(), first, first + size);
    return static_cast<int>(gltf_.bufferViews.size()) - 1;
  }

  template <class T, std::size_t kSize>
  int AddAccessor(const std::vector<std::array<T, kSize>>& values, int type) {
    constexpr bool kIsIndex = std::is_integral_v<T>;
    tinygltf::Accessor& accessor = gltf_.accessors.emplace_back();
    accessor.bufferView =
        AddView(values.data(), values.size() * sizeof(values[0]),
                kIsIndex ? TINYGLTF_TARGET_ELEMENT_ARRAY_BUFFER : TINYGLTF_TARGET_ARRAY_BUFFER);
    accessor.componentType =
        kIsIndex ? TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT : TINYGLTF_COMPONENT_TYPE_FLOAT;
    accessor.type = type;
    accessor.count = values.size() * (kIsIndex ? kSize : 1);
    return static_cast<int>(gltf_.accessors.size()) - 1;
  }

  tinygltf::Model gltf_;
};

}  // namespace

void WriteGlb(const std::filesystem::path& path, const TexturedMesh& mesh) {
  constexpr int kQuality = 90;
  constexpr std::size_t kPagesAtOnce = 8;
  Require(!mesh.pages.empty() && Norm(Vec3d{mesh.up}) > 0,
          "the mesh has no pages, or no up; pass one from TextureMesh");
  std::vector<std::future<std::string>> jpegs;
  for (const TexturePage& page : mesh.pages) {
    const auto is_sound = [&](const Triangle& triangle) {
      return std::ranges::max(triangle) < page.vertices.size();
    };
    Require(!page.triangles.empty() && std::ranges::all_of(page.triangles, is_sound) &&
                page.texture_coordinates.size() == page.vertices.size() &&
                page.atlas.format == PixelFormat::kRgb24 &&
                std::ssize(page.atlas.bytes) ==
                    PackedBytes(page.atlas.format, page.atlas.width, page.atlas.height),
            "the parts of page {} do not fit together; pass a mesh from TextureMesh", jpegs.size());
    const auto when = jpegs.size() < kPagesAtOnce ? std::launch::async | std::launch::deferred
                                                  : std::launch::deferred;
    jpegs.push_back(std::async(when, EncodeJpeg, page.atlas.view(), kQuality));
  }
  GlbBuilder builder;
  for (std::size_t i = 0; i < jpegs.size(); ++i) builder.Add(mesh.pages[i], jpegs[i].get());
  WriteWholeFile(path, std::move(builder).Finish(mesh));
}

}  // namespace rayweld
