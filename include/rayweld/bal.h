// Problems in the format of "Bundle Adjustment in the Large"; see docs/bundle-adjustment.md.
#pragma once

#include <array>
#include <filesystem>
#include <vector>

#include "rayweld/bundle.h"
#include "rayweld/context.h"

namespace rayweld {

/// A point X is at P = R X + t for the camera, which looks along -z. With p = -(P.x, P.y) / P.z,
/// its pixel is focal (1 + k1 |p|² + k2 |p|⁴) p, from the image's centre.
struct BalCamera {
  std::array<double, 3> rotation{};  ///< The axis times the angle.
  std::array<double, 3> translation{};
  std::array<double, 3> intrinsics{};  ///< focal, k1 and k2.

  bool operator==(const BalCamera&) const = default;
};

struct BalProblem {
  std::vector<BalCamera> cameras;
  std::vector<std::array<double, 3>> points;
  std::vector<BundleObservation> observations;  ///< A `view` is a camera.
};

/// Reads a plain, gzip or bzip2 file on the context's threads.
BalProblem ReadBal(Context& context, const std::filesystem::path& path);

/// Compresses if the name ends in .gz or .bz2. Every number reads back exactly.
void WriteBal(Context& context, const std::filesystem::path& path, const BalProblem& problem);

/// In the options, a camera is also a view, and a parameter is an index into its intrinsics.
BundleSummary AdjustBundle(Context& context, BalProblem& problem,
                           const BundleOptions& options = {});

}  // namespace rayweld
