#include "database/rigs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "flags.h"

namespace rayweld::stand_in {
namespace {

// A sensor of type 0 is a camera.
constexpr std::array kRigSchema{
    "CREATE TABLE IF NOT EXISTS rigs (rig_id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, "
    "ref_sensor_id INTEGER NOT NULL, ref_sensor_type INTEGER NOT NULL)",
    "CREATE TABLE IF NOT EXISTS rig_sensors (rig_id INTEGER NOT NULL REFERENCES rigs(rig_id) ON "
    "DELETE CASCADE, sensor_id INTEGER NOT NULL, sensor_type INTEGER NOT NULL, sensor_from_rig "
    "BLOB)",
    "CREATE TABLE IF NOT EXISTS frames (frame_id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, "
    "rig_id INTEGER NOT NULL REFERENCES rigs(rig_id) ON DELETE CASCADE)",
    "CREATE TABLE IF NOT EXISTS frame_data (frame_id INTEGER NOT NULL REFERENCES frames(frame_id) "
    "ON DELETE CASCADE, data_id INTEGER NOT NULL, sensor_id INTEGER NOT NULL, sensor_type INTEGER "
    "NOT NULL)",
    "CREATE UNIQUE INDEX IF NOT EXISTS rig_ref_sensor_assignment ON rigs(ref_sensor_id, "
    "ref_sensor_type)",
    "CREATE UNIQUE INDEX IF NOT EXISTS rig_sensor_assignment ON rig_sensors(sensor_id, "
    "sensor_type)",
    "CREATE UNIQUE INDEX IF NOT EXISTS frame_sensor_assignment ON frame_data(data_id, "
    "sensor_type)"};

/// w, x, y, z and the translation.
using PackedPose = std::array<double, 7>;

struct SensorRow {
  std::uint32_t rig_id;
  std::uint32_t camera_id;
  std::optional<Pose> camera_from_rig;
};

/// Within a rig the reference comes first, then the cameras with a pose.
std::vector<SensorRow> ReadSensors(const Sqlite& sqlite) {
  std::vector<SensorRow> sensors;
  if (!sqlite.HasColumn("rig_sensors", "sensor_from_rig")) return sensors;
  const auto add = [&](const Row& row) {
    SensorRow& sensor = sensors.emplace_back(SensorRow{static_cast<std::uint32_t>(row.Integer(0)),
                                                       static_cast<std::uint32_t>(row.Integer(1))});
    if (row.Bytes(2).empty()) return;
    const std::vector<double> v = row.Array<double>(2);
    if (row.Bytes(2).size() != sizeof(PackedPose) ||
        !std::ranges::all_of(v, [](double value) { return std::isfinite(value); })) {
      Refuse("{}: the pose of camera {} in its rig is damaged; run rig_configurator again",
             sqlite.path().string(), sensor.camera_id);
    }
    sensor.camera_from_rig = {{v[0], v[1], v[2], v[3]}, {v[4], v[5], v[6]}};
  };
  sqlite.Query(
      "SELECT rig_id, ref_sensor_id, NULL, 0 FROM rigs WHERE ref_sensor_type = 0 UNION ALL SELECT "
      "rig_id, sensor_id, sensor_from_rig, 1 + (sensor_from_rig IS NULL) FROM rig_sensors WHERE "
      "sensor_type = 0 ORDER BY 1, 4, 2",
      {}, add);
  return sensors;
}

void WriteRig(const Sqlite& sqlite, std::int64_t id, const CaptureRig& rig,
              std::span<const Camera> cameras) {
  sqlite.Query("INSERT INTO rigs (rig_id, ref_sensor_id, ref_sensor_type) VALUES (?,?,0)",
               {id, cameras[rig.cameras.front().camera].id});
  for (const Mount& mount : std::span(rig.cameras).subspan(1)) {
    const auto [q, t] = mount.camera_from_rig.value_or(Pose());
    const PackedPose packed{q[0], q[1], q[2], q[3], t[0], t[1], t[2]};
    sqlite.Query(
        "INSERT INTO rig_sensors (rig_id, sensor_id, sensor_type, sensor_from_rig) VALUES "
        "(?,?,0,?)",
        {id, cameras[mount.camera].id, mount.camera_from_rig ? AsBlob(packed) : Blob()});
  }
}

}  // namespace

void ReadRigs(const Sqlite& sqlite, std::span<const ImageRow> images, Capture& capture) {
  std::map<std::uint32_t, int> cameras;
  for (int i = 0; const Camera& camera : capture.cameras) cameras[camera.id] = i++;
  std::map<std::uint32_t, CaptureRig> rigs;
  for (const auto& [rig, camera, pose] : ReadSensors(sqlite)) {
    if (const auto found = cameras.extract(camera))
      rigs[rig].cameras.push_back({found.mapped(), pose});
  }
  std::map<int, int> rig_of;
  for (auto& [id, rig] : rigs) {
    if (rig.cameras.size() < 2) continue;
    for (const Mount& mount : rig.cameras)
      rig_of[mount.camera] = static_cast<int>(capture.rigs.size());
    capture.rigs.push_back(std::move(rig));
  }
  if (capture.rigs.empty()) return;

  std::map<ImageId, std::uint32_t> frame_ids;
  sqlite.Query("SELECT data_id, frame_id FROM frame_data WHERE sensor_type = 0", {},
               [&](const Row& row) { frame_ids[row.Integer(0)] = row.Integer(1); });
  std::map<std::uint32_t, int> frames;
  for (std::size_t i = 0; i < images.size(); ++i) {
    MapperImage& image = capture.images[i];
    if (!rig_of.contains(image.camera)) continue;
    const std::uint32_t id = frame_ids[images[i].id];
    if (id == 0 || !frames.contains(id)) {
      frames[id] = static_cast<int>(capture.frames.size());
      capture.frames.push_back({id, rig_of[image.camera]});
    }
    image.frame = frames[id];
  }
}

std::map<std::uint32_t, std::uint32_t> ReadRigIds(const Sqlite& sqlite) {
  std::map<std::uint32_t, std::uint32_t> ids;
  for (const SensorRow& sensor : ReadSensors(sqlite)) ids[sensor.camera_id] = sensor.rig_id;
  return ids;
}

void WriteRigs(const Sqlite& sqlite, std::span<const ImageRow> images, const Capture& capture) {
  for (const char* statement : kRigSchema) sqlite.Query(statement);
  for (const char* statement : {"DELETE FROM frame_data", "DELETE FROM frames",
                                "DELETE FROM rig_sensors", "DELETE FROM rigs"})
    sqlite.Query(statement);

  std::int64_t rigs = 0;
  std::int64_t frames = 0;
  const auto add_frame = [&](std::int64_t rig) {
    return sqlite.Insert("INSERT INTO frames (frame_id, rig_id) VALUES (?,?)", {++frames, rig});
  };
  for (const CaptureRig& rig : capture.rigs) WriteRig(sqlite, ++rigs, rig, capture.cameras);
  for (const RigFrame& frame : capture.frames) add_frame(frame.rig + 1);
  std::map<int, std::int64_t> lone_rigs;
  for (std::size_t i = 0; i < images.size(); ++i) {
    const MapperImage& image = capture.images[i];
    if (!image.frame && lone_rigs.try_emplace(image.camera, rigs + 1).second)
      WriteRig(sqlite, ++rigs, {{{image.camera}}}, capture.cameras);
    sqlite.Query(
        "INSERT INTO frame_data (frame_id, data_id, sensor_id, sensor_type) VALUES (?,?,?,0)",
        {image.frame ? std::int64_t{*image.frame} + 1 : add_frame(lone_rigs[image.camera]),
         images[i].id, capture.cameras[image.camera].id});
  }
}

}  // namespace rayweld::stand_in
