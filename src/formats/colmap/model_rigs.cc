#include "formats/colmap/model_rigs.h"

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "math/rigid.h"
#include "math/rigs.h"
#include "rayweld/rig.h"

namespace rayweld::colmap {
namespace {

using Record = std::vector<RigField>;

void Append(const Pose& pose, Record& record) {
  record.insert(record.end(), pose.rotation.begin(), pose.rotation.end());
  record.insert(record.end(), pose.translation.begin(), pose.translation.end());
}

/// Keeps the ids that are above 0 and unique, and gives the others the lowest that are free.
template <class Item>
void MendIds(std::vector<Item>& items) {
  std::set<std::uint32_t> taken;
  for (Item& item : items) {
    if (item.id != 0 && !taken.insert(item.id).second) item.id = 0;
  }
  for (std::uint32_t next = 1; Item& item : items) {
    for (; item.id == 0; ++next) item.id = taken.contains(next) ? 0 : next;
  }
}

/// The reference's pose in the rig is not stored, so the others are taken from there.
Pose FromReference(const Rig& rig, const RigCamera& camera) {
  const Pose& reference = rig.cameras.front().camera_from_rig;
  if (reference.rotation == Pose().rotation && reference.translation == Pose().translation)
    return camera.camera_from_rig;
  return ToPose(ToRigid(camera.camera_from_rig) * Inverse(ToRigid(reference)));
}

Record RecordOf(const Model& model, const Rig& rig) {
  Record record{rig.id, static_cast<std::uint32_t>(rig.cameras.size())};
  for (const RigCamera& camera : rig.cameras) {
    record.insert(record.end(), {SensorKind{}, model.cameras[camera.camera].id});
    if (&camera == rig.cameras.data()) continue;
    record.emplace_back(std::uint8_t{1});
    Append(FromReference(rig, camera), record);
  }
  return record;
}

Record RecordOf(const Model& model, std::uint32_t id, const Rig& rig,
                std::span<const View*> views) {
  const auto reference = std::ranges::find(views, rig.cameras.front().camera, &View::camera);
  const View& first = *views.front();
  Record record{id, rig.id};
  Append(reference != views.end()
             ? (*reference)->camera_from_world
             : ToPose(Inverse(ToRigid(FromReference(rig, *FindInRig(rig, first.camera)))) *
                      ToRigid(first.camera_from_world)),
         record);
  record.emplace_back(static_cast<std::uint32_t>(views.size()));
  for (const View* view : views) {
    record.insert(record.end(),
                  {SensorKind{}, model.cameras[view->camera].id, std::uint64_t{view->id}});
  }
  return record;
}

/// Takes the fields of a record that ReadRigRecords made, in their order.
class Fields {
 public:
  explicit Fields(const Record& record) : next_(record.begin()) {}

  template <class T>
  T Take() {
    return std::get<T>(*next_++);
  }
  Pose TakePose() {
    Pose pose;
    for (double& value : pose.rotation) value = Take<double>();
    for (double& value : pose.translation) value = Take<double>();
    return pose;
  }
  /// The id, if the sensor is a camera.
  std::optional<std::uint32_t> TakeCamera() {
    const bool is_camera = Take<SensorKind>().index == 0;
    const auto id = Take<std::uint32_t>();
    return is_camera ? std::optional(id) : std::nullopt;
  }

 private:
  Record::const_iterator next_;
};

template <class Item>
std::map<std::uint64_t, int> IndexOfIds(const std::vector<Item>& items) {
  std::map<std::uint64_t, int> indices;
  for (int i = 0; const Item& item : items) indices[item.id] = i++;
  return indices;
}

Rig RigOf(const Record& record, const std::map<std::uint64_t, int>& cameras) {
  Fields fields(record);
  Rig rig{.id = fields.Take<std::uint32_t>()};
  for (std::uint32_t i = 0, sensors = fields.Take<std::uint32_t>(); i < sensors; ++i) {
    const std::optional<std::uint32_t> id = fields.TakeCamera();
    if (i > 0 && fields.Take<std::uint8_t>() == 0) continue;
    const Pose pose = i > 0 ? fields.TakePose() : Pose();
    if (id && cameras.contains(*id)) rig.cameras.push_back({cameras.at(*id), pose});
  }
  return rig;
}

}  // namespace

RigTables RigTablesOf(const Model& model) {
  if (!HasSoundRigs(model)) return {};
  std::vector<Rig> rigs = model.rigs;
  std::vector<RigFrame> frames = model.frames;
  std::vector<std::vector<const View*>> views_of(frames.size());
  std::map<int, int> lone_rigs;
  for (const View& view : model.views) {
    if (!view.frame) {
      const auto [rig, is_new] = lone_rigs.try_emplace(view.camera, rigs.size());
      if (is_new) rigs.push_back({.cameras = {{view.camera}}});
      frames.push_back({.rig = rig->second});
      views_of.emplace_back();
    }
    views_of[view.frame.value_or(frames.size() - 1)].push_back(&view);
  }
  MendIds(rigs);
  MendIds(frames);
  RigTables tables;
  for (const Rig& rig : rigs) tables[RigTable::kRigs].push_back(RecordOf(model, rig));
  RigRecords& records = tables[RigTable::kFrames];
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (!views_of[i].empty())
      records.push_back(RecordOf(model, frames[i].id, rigs[frames[i].rig], views_of[i]));
  }
  return tables;
}

void AddRigs(const RigTables& tables, Model& model) {
  if (!tables.contains(RigTable::kRigs) || !tables.contains(RigTable::kFrames)) return;
  const auto cameras = IndexOfIds(model.cameras);
  for (const Record& record : tables.at(RigTable::kRigs)) {
    if (Rig rig = RigOf(record, cameras); rig.cameras.size() > 1)
      model.rigs.push_back(std::move(rig));
  }
  const auto rigs = IndexOfIds(model.rigs);
  const auto views = IndexOfIds(model.views);
  for (const Record& record : tables.at(RigTable::kFrames)) {
    Fields fields(record);
    const auto id = fields.Take<std::uint32_t>();
    const auto rig = rigs.find(fields.Take<std::uint32_t>());
    if (rig == rigs.end()) continue;
    fields.TakePose();
    for (auto left = fields.Take<std::uint32_t>(); left > 0; --left) {
      const bool is_camera = fields.TakeCamera().has_value();
      const auto view = views.find(fields.Take<std::uint64_t>());
      if (is_camera && view != views.end()) model.views[view->second].frame = model.frames.size();
    }
    model.frames.push_back({id, rig->second});
  }
  if (!HasSoundRigs(model)) ForgetRigs(model);
}

}  // namespace rayweld::colmap
