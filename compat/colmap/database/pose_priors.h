// Where a database says that its images were taken. COLMAP 3.8 and 3.9 keep that in columns of
// `images`, 3.10 to 3.13 in `pose_priors` by image, and 4 in `pose_priors` by sensor and datum.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include "database/sqlite.h"
#include "rayweld/alignment.h"

namespace rayweld::stand_in {

struct PosePrior {
  std::array<double, 3> position{};  ///< The third may be NaN.
  std::optional<bool> is_gps;        ///< Latitude, longitude and altitude, if the database says.
  std::optional<std::array<double, 3>> deviation;  ///< From the diagonal of its covariance.
};

/// By image id. Those without a finite position are left out.
std::map<std::int64_t, PosePrior> ReadPosePriors(const Sqlite& sqlite);

/// In the layouts that the database has. One without the table gets that of 3.13, which COLMAP 4
/// upgrades.
void WritePosePrior(const Sqlite& sqlite, std::int64_t image, const GpsFix& fix);

/// Refuses what is not on the Earth.
GpsFix ToFix(const std::array<double, 3>& position);

}  // namespace rayweld::stand_in
