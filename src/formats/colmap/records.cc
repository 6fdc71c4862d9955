#include "formats/colmap/records.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>

#include "base/limits.h"
#include "runtime/host/loops.h"

namespace rayweld::colmap {
namespace {

template <class Item>
bool IsIndexInto(int index, const std::vector<Item>& items) {
  return index >= 0 && std::cmp_less(index, items.size());
}

template <class Item>
void RequireUniqueIds(const std::vector<Item>& items, std::string_view name) {
  if (std::ranges::adjacent_find(items, std::greater_equal{}, &Item::id) == items.end()) return;
  std::vector<std::uint64_t> ids(items.size());
  std::ranges::transform(items, ids.begin(), &Item::id);
  std::ranges::sort(ids);
  if (const auto twin = std::ranges::adjacent_find(ids); twin != ids.end()) {
    Fail(ErrorKind::kInvalidArgument, "model.{} has the id {} twice; give each its own", name,
         *twin);
  }
}

}  // namespace

void RequireConsistent(const Model& model) {
  RequireUniqueIds(model.cameras, "cameras");
  RequireUniqueIds(model.views, "views");
  RequireUniqueIds(model.points, "points");
  const std::vector<int>& offsets = model.track_offsets;
  Require(offsets.size() == model.points.size() + 1 && offsets.front() == 0 &&
              std::ranges::is_sorted(offsets) &&
              std::cmp_less_equal(offsets.back(), model.observations.size()),
          "model.track_offsets does not fit {} points and {} observations; pass rising offsets "
          "from 0, one more than there are points",
          model.points.size(), model.observations.size());

  std::vector<std::size_t> firsts{0};  // Of each view's features.
  for (const View& view : model.views) {
    Require(IsIndexInto(view.camera, model.cameras),
            "the camera of {} is {}; pass an index into model.cameras", view.name, view.camera);
    Require(!view.name.empty() && view.name.find('\0') == std::string::npos,
            "the name of view {} is empty or holds a NUL; pass a file name", view.id);
    firsts.push_back(firsts.back() + view.pixels.size());
  }
  std::vector<bool> is_used(firsts.back());
  for (int i = 0; i < offsets.back(); ++i) {
    const auto [view, feature] = model.observations[i];
    if (!IsIndexInto(view, model.views) || feature < 0 ||
        firsts[view] + feature >= firsts[view + 1] || is_used[firsts[view] + feature]) {
      Fail(ErrorKind::kInvalidArgument,
           "point {} is seen as feature {} of view {}, which is missing or in another track; "
           "mend model.observations",
           model.points[std::ranges::upper_bound(offsets, i) - offsets.begin() - 1].id, feature,
           view);
    }
    is_used[firsts[view] + feature] = true;
  }
}

PointIds FindPointIds(Cpu& cpu, const Model& model) {
  RequireConsistent(model);
  PointIds point_ids(model.views.size());
  cpu.ForEach(static_cast<int>(point_ids.size()),
              [&](int view) { point_ids[view].assign(model.views[view].pixels.size(), kNoPoint); });
  ForEachLight(cpu, static_cast<int>(model.points.size()), [&](int p) {
    for (const auto& [view, feature] : model.track(p))
      point_ids[view][feature] = model.points[p].id;
  });
  return point_ids;
}

Piece WholeTable(Table table, const Model& model) {
  const std::array sizes{model.cameras.size(), model.views.size(), model.points.size()};
  return {.table = table, .first = 0, .end = sizes.at(static_cast<int>(table))};
}

int IdIndex::Find(std::uint32_t id) const {
  const auto found = index_of_id_.find(id);
  if (found == index_of_id_.end()) {
    Refuse("there is no {} {}; use the three files of one model", kind_, id);
  }
  return found->second;
}

void IdIndex::Add(std::uint32_t id) {
  if (!index_of_id_.emplace(id, static_cast<int>(index_of_id_.size())).second) {
    Refuse("the model has {} {} twice; give each its own id", kind_, id);
  }
}

int CheckedSide(std::uint64_t side) {
  if (!std::in_range<int>(side)) Refuse("a camera is {} pixels across; export it again", side);
  return static_cast<int>(side);
}

void CheckCount(std::size_t count, std::string_view kind) {
  if (count > kMaxRecords) Refuse("the model has over {} {}; split it", kMaxRecords, kind);
}

void CheckFinite(const Camera& camera) {
  for (int i = 0; i < kMaxLensParameters; ++i) {
    if (std::isfinite(camera.parameters[i])) continue;
    Refuse("{} of camera {} is {}; write a finite number",
           i < Describe(camera.lens).focal_count ? "the focal length" : "a parameter", camera.id,
           camera.parameters[i]);
  }
}

void CheckTracksAgree(const Model& model, PointIds stated) {
  const auto is_point = [](std::uint64_t id) { return id != kNoPoint; };
  const auto has_point = [&](const auto& ids) { return std::ranges::any_of(ids, is_point); };
  if (model.observations.empty() || std::ranges::none_of(stated, has_point)) return;
  for (std::size_t p = 0; p < model.points.size(); ++p) {
    for (const auto& [view, feature] : model.track(p)) {
      if (std::exchange(stated[view][feature], kNoPoint) == model.points[p].id) continue;
      Refuse(
          "the track of point {} holds feature {} of image {}, which the file of images does not "
          "give to it; use the three whole files of one model",
          model.points[p].id, feature, model.views[view].id);
    }
  }
  for (std::size_t view = 0; view < stated.size(); ++view) {
    const auto left = std::ranges::find_if(stated[view], is_point);
    if (left == stated[view].end()) continue;
    Refuse(
        "image {} sees point {}, but no track here says so, as when this file is cut short; use "
        "the three whole files of one model",
        model.views[view].id, *left);
  }
}

void RefuseLens(std::string_view name) {
  std::string known;
  for (const LensDescription& lens : kLenses) known.append(" ").append(lens.name);
  Refuse("camera model {} is not supported; undistort the model, or use one of{}", name, known);
}

}  // namespace rayweld::colmap
