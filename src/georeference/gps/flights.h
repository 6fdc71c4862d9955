// A receiver's altitudes jump when it starts again, as after a change of battery.
#pragma once

#include <span>
#include <vector>

#include "georeference/gps/station.h"
#include "georeference/similarity.h"

namespace rayweld {

/// Sets `follows_jump`, and takes their heights from photos that jump alone or in twos. `level` is
/// a fit that has gravity along -z.
void FindJumps(const Similarity3d& level, std::span<Station> stations);

struct FlightLevel {
  int first_view = 0;
  int stations = 0;
  double offset_m = 0;
};

/// Takes each flight's offset from its places, and raises `fit` so that the best measured one has
/// none. Returns nothing for a single flight.
std::vector<FlightLevel> LevelFlights(std::span<Station> stations, Similarity3d& fit);

}  // namespace rayweld
