// The records of COLMAP's three model files. Text and binary files hold the same fields in the same
// order, so each record is written once here, over a writer or reader for either encoding.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "platform/input_file.h"
#include "rayweld/model.h"
#include "runtime/cpu.h"

namespace rayweld::colmap {

/// COLMAP puts the first pixel's centre at (0.5, 0.5).
inline constexpr double kPixelShift = 0.5;
inline constexpr std::uint64_t kNoPoint = std::numeric_limits<std::uint64_t>::max();

enum class Table : std::uint8_t { kCameras, kImages, kPoints };

/// Throws if the model contradicts itself.
void RequireConsistent(const Model& model);

/// The point of each feature of each view. It calls the above.
using PointIds = std::vector<std::vector<std::uint64_t>>;
PointIds FindPointIds(Cpu& cpu, const Model& model);

/// Some of a table's records. The pieces of a table, joined, are its file.
struct Piece {
  Table table;
  std::size_t first;
  std::size_t end;
};
Piece WholeTable(Table table, const Model& model);

std::string EncodeBinary(const Piece& piece, const Model& model, const PointIds& point_ids);
std::string EncodeText(const Piece& piece, const Model& model, const PointIds& point_ids);

/// A model whose tables are being read.
struct Decoded {
  Model model;
  PointIds point_ids;  ///< As `images` states them. Reading the points uses them up.
};

/// Add a table to a model that has the earlier ones.
void DecodeBinary(Table table, const InputFile& file, Decoded& decoded);
void DecodeText(Table table, const InputFile& file, Decoded& decoded);

/// Finds cameras or views by their ids.
class IdIndex {
 public:
  template <class Item>
  IdIndex(const std::vector<Item>& items, std::string_view kind) : kind_(kind) {
    for (const Item& item : items) Add(item.id);
  }
  int Find(std::uint32_t id) const;

 private:
  void Add(std::uint32_t id);

  std::string_view kind_;
  std::unordered_map<std::uint32_t, int> index_of_id_;
};

template <class Writer>
void WriteCameras(Writer& out, const Piece& piece, const Model& model) {
  for (std::size_t c = piece.first; c < piece.end; ++c) {
    const Camera& camera = model.cameras[c];
    out.Number(camera.id);
    out.LensName(camera.lens);
    out.Number(static_cast<std::uint64_t>(camera.width));
    out.Number(static_cast<std::uint64_t>(camera.height));
    const Camera shifted = ShiftPrincipalPoint(camera, kPixelShift);
    for (int i = 0; i < Describe(camera.lens).parameter_count; ++i) {
      out.Number(shifted.parameters[i]);
    }
    out.EndLine();
  }
}

template <class Writer>
void WriteImages(Writer& out, const Piece& piece, const Model& model, const PointIds& point_ids) {
  for (std::size_t v = piece.first; v < piece.end; ++v) {
    const View& view = model.views[v];
    out.Number(view.id);
    for (const double value : view.camera_from_world.rotation) out.Number(value);
    for (const double value : view.camera_from_world.translation) out.Number(value);
    out.Number(model.cameras[view.camera].id);
    out.Name(view.name);
    out.Count(view.pixels.size());
    for (std::size_t feature = 0; feature < view.pixels.size(); ++feature) {
      for (const double value : view.pixels[feature]) out.Number(value + kPixelShift);
      out.Number(static_cast<std::int64_t>(point_ids[v][feature]));  // kNoPoint is -1 in text.
    }
    out.EndLine();
  }
}

template <class Writer>
void WritePoints(Writer& out, const Piece& piece, const Model& model) {
  for (std::size_t p = piece.first; p < piece.end; ++p) {
    const Point& point = model.points[p];
    out.Number(point.id);
    for (const double value : point.position) out.Number(value);
    for (const std::uint8_t value : point.colour) out.Number(value);
    out.Number(point.error_px);
    out.Count(model.track(p).size());
    for (const Observation& observation : model.track(p)) {
      out.Number(model.views[observation.view].id);
      out.Number(static_cast<std::uint32_t>(observation.feature));
    }
    out.EndLine();
  }
}

template <class Writer>
void WritePiece(Writer& out, const Piece& piece, const Model& model, const PointIds& point_ids) {
  if (piece.first == 0) out.Count(WholeTable(piece.table, model).end);
  if (piece.table == Table::kCameras) WriteCameras(out, piece, model);
  if (piece.table == Table::kImages) WriteImages(out, piece, model, point_ids);
  if (piece.table == Table::kPoints) WritePoints(out, piece, model);
}

int CheckedSide(std::uint64_t side);
void CheckCount(std::size_t count, std::string_view kind);
void CheckFinite(const Camera& camera);
/// `images` and the tracks each say which features see which points, and a file that is cut short
/// or from another model breaks that agreement. Either may say nothing, as with poses alone.
void CheckTracksAgree(const Model& model, PointIds stated);
[[noreturn]] void RefuseLens(std::string_view name);

template <class Reader>
void ReadCameras(Reader& in, Model& model) {
  in.ForEachRecord([&] {
    Camera camera;
    std::uint64_t width = 0;
    std::uint64_t height = 0;
    in.Number(camera.id);
    camera.lens = in.LensName();
    in.Number(width);
    in.Number(height);
    camera.width = CheckedSide(width);
    camera.height = CheckedSide(height);
    for (int i = 0; i < Describe(camera.lens).parameter_count; ++i) in.Number(camera.parameters[i]);
    CheckFinite(camera);
    model.cameras.push_back(ShiftPrincipalPoint(camera, -kPixelShift));
  });
}

template <class Reader>
void ReadImages(Reader& in, Model& model, PointIds& point_ids) {
  const IdIndex cameras(model.cameras, "camera");
  in.ForEachRecord([&] {
    View& view = model.views.emplace_back();
    std::vector<std::uint64_t>& points = point_ids.emplace_back();
    std::uint32_t camera_id = 0;
    in.Number(view.id);
    for (double& value : view.camera_from_world.rotation) in.Number(value);
    for (double& value : view.camera_from_world.translation) in.Number(value);
    in.Number(camera_id);
    view.camera = cameras.Find(camera_id);
    view.name = in.Name();
    in.ForEachItem([&] {
      for (double& value : view.pixels.emplace_back()) {
        in.Number(value);
        value -= kPixelShift;
      }
      points.push_back(in.PointId());
    });
    CheckCount(view.pixels.size(), "features in an image");
  });
}

template <class Reader>
void ReadPoints(Reader& in, Model& model) {
  const IdIndex views(model.views, "image");
  in.ForEachRecord([&] {
    Point& point = model.points.emplace_back();
    in.Number(point.id);
    for (double& value : point.position) in.Number(value);
    for (std::uint8_t& value : point.colour) in.Number(value);
    in.Number(point.error_px);
    in.ForEachItem([&] {
      std::uint32_t image_id = 0;
      std::uint32_t feature = 0;
      in.Number(image_id);
      in.Number(feature);
      const int view = views.Find(image_id);
      if (feature >= model.views[view].pixels.size()) {
        Refuse("image {} has no feature {}; use the three files of one model", image_id, feature);
      }
      model.observations.push_back({.view = view, .feature = static_cast<int>(feature)});
    });
    CheckCount(model.points.size(), "points");
    CheckCount(model.observations.size(), "observations");
    model.track_offsets.push_back(static_cast<int>(model.observations.size()));
  });
}

template <class Reader>
void ReadTable(Reader& in, Table table, Decoded& decoded) {
  if (table == Table::kCameras) ReadCameras(in, decoded.model);
  if (table == Table::kImages) ReadImages(in, decoded.model, decoded.point_ids);
  if (table == Table::kPoints) {
    ReadPoints(in, decoded.model);
    CheckTracksAgree(decoded.model, std::move(decoded.point_ids));
  }
}

}  // namespace rayweld::colmap
