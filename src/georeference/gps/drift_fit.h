// The similarity from cameras to positions whose errors drift, and how well it is known.
//
// A receiver's errors are not independent: they wander over seconds and minutes, and a fit that
// ignores this both leans into the drift and claims too much. So the horizontal and the vertical
// errors are each taken as white noise plus a Gauss-Markov process along the order of the photos.
// A Kalman filter whitens the equations in linear time, which makes the fit one of generalised
// least squares. How large, how slow and how smooth the drift is, is not known. Each choice on a
// grid is weighted by its restricted likelihood (Patterson and Thompson, 1971), and the result is
// the mean of their fits (Hoeting et al., "Bayesian model averaging", 1999).
#pragma once

#include <optional>
#include <span>

#include "georeference/gps/station.h"
#include "georeference/gravity.h"
#include "georeference/similarity.h"

namespace rayweld {

struct DriftFit {
  Similarity3d similarity;
  Mat3d turn_covariance{};     ///< Of small turns about the map's axes, in radians.
  double scale_deviation = 0;  ///< A share.
  /// The share of what is known of the worst determined tilt that comes from gravity.
  double gravity_share = 0;
};

/// From a `start` that is within some tens of degrees. Outliers are passed over.
DriftFit FitWithDrift(std::span<const Station> stations, const Similarity3d& start,
                      const std::optional<Gravity>& gravity, bool is_metric);

}  // namespace rayweld
