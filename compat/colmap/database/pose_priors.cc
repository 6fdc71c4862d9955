#include "database/pose_priors.h"

#include <algorithm>
#include <cmath>

#include "flags.h"

namespace rayweld::stand_in {
namespace {

constexpr int kWgs84System = 0;
constexpr int kCartesianSystem = 1;

void Add(std::map<std::int64_t, PosePrior>& priors, std::int64_t image, const PosePrior& prior) {
  const auto [x, y, z] = prior.position;
  if (std::isfinite(x) && std::isfinite(y) && !std::isinf(z)) priors[image] = prior;
}

}  // namespace

std::map<std::int64_t, PosePrior> ReadPosePriors(const Sqlite& sqlite) {
  std::map<std::int64_t, PosePrior> priors;
  const auto add = [&](const Row& row) {
    const std::vector<double> position = row.Array<double>(1);
    const std::vector<double> covariance = row.Array<double>(3);
    if (position.size() != 3) return;
    PosePrior prior{{position[0], position[1], position[2]}};
    if (row.Integer(2) == kWgs84System) prior.is_gps = true;
    if (row.Integer(2) == kCartesianSystem) prior.is_gps = false;
    if (covariance.size() == 9) {
      const std::array deviation{std::sqrt(covariance[0]), std::sqrt(covariance[4]),
                                 std::sqrt(covariance[8])};
      if (std::ranges::all_of(deviation, [](double d) { return d > 0 && std::isfinite(d); }))
        prior.deviation = deviation;
    }
    Add(priors, row.Integer(0), prior);
  };
  if (sqlite.HasColumn("pose_priors", "corr_data_id")) {
    sqlite.Query(
        "SELECT corr_data_id, position, coordinate_system, position_covariance FROM "
        "pose_priors WHERE corr_sensor_type = 0",
        {}, add);
  } else if (sqlite.HasColumn("pose_priors", "position_covariance")) {
    sqlite.Query(
        "SELECT image_id, position, coordinate_system, position_covariance FROM pose_priors", {},
        add);
  } else if (sqlite.HasColumn("pose_priors", "position")) {
    sqlite.Query("SELECT image_id, position, coordinate_system, NULL FROM pose_priors", {}, add);
  }
  // COLMAP 4 leaves the columns of 3.8 as they are, whatever becomes of its own table.
  if (priors.empty() && sqlite.HasColumn("images", "prior_tx")) {
    sqlite.Query("SELECT image_id, prior_tx, prior_ty, prior_tz FROM images", {},
                 [&](const Row& row) {
                   Add(priors, row.Integer(0), {{row.Real(1), row.Real(2), row.Real(3)}});
                 });
  }
  return priors;
}

void WritePosePrior(const Sqlite& sqlite, std::int64_t image, const GpsFix& fix) {
  const std::array position{fix.latitude_deg, fix.longitude_deg, fix.altitude_m.value_or(NAN)};
  std::array<double, 9> covariance{};
  if (const auto deviation = PositionOf(fix, fix).deviation) {
    for (int axis = 0; axis < 3; ++axis)
      covariance[4 * axis] = (*deviation)[axis] * (*deviation)[axis];
  } else {
    covariance.fill(NAN);
  }
  if (sqlite.HasColumn("images", "prior_tx")) {
    sqlite.Query("UPDATE images SET prior_tx = ?, prior_ty = ?, prior_tz = ? WHERE image_id = ?",
                 {position[0], position[1], position[2], image});
  }
  if (sqlite.HasColumn("pose_priors", "corr_data_id")) {
    const std::array<double, 3> no_gravity{NAN, NAN, NAN};
    sqlite.Query(
        "INSERT OR IGNORE INTO pose_priors (corr_data_id, corr_sensor_id, corr_sensor_type, "
        "position, position_covariance, gravity, coordinate_system) SELECT image_id, "
        "camera_id, 0, ?, ?, ?, ? FROM images WHERE image_id = ?",
        {AsBlob(position), AsBlob(covariance), AsBlob(no_gravity), kWgs84System, image});
    return;
  }
  sqlite.Query(
      "CREATE TABLE IF NOT EXISTS pose_priors (image_id INTEGER PRIMARY KEY NOT NULL "
      "REFERENCES images(image_id) ON DELETE CASCADE, position BLOB, coordinate_system "
      "INTEGER NOT NULL, position_covariance BLOB)");
  sqlite.Query(
      "INSERT OR IGNORE INTO pose_priors (image_id, position, coordinate_system) VALUES (?,?,?)",
      {image, AsBlob(position), kWgs84System});
  if (sqlite.HasColumn("pose_priors", "position_covariance")) {
    sqlite.Query(
        "UPDATE pose_priors SET position_covariance = ? WHERE image_id = ? AND "
        "position_covariance IS NULL",
        {AsBlob(covariance), image});
  }
}

GpsFix ToFix(const std::array<double, 3>& position) {
  const auto [latitude, longitude, altitude] = position;
  if (std::abs(latitude) > 90 || std::abs(longitude) > 360) {
    Refuse(
        "{}, {} is not a latitude and a longitude; for Cartesian positions pass --ref_is_gps 0, "
        "or mark them as such in the database",
        latitude, longitude);
  }
  return {latitude, longitude, std::isnan(altitude) ? std::nullopt : std::optional(altitude)};
}

}  // namespace rayweld::stand_in
