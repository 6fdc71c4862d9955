// The whole job behind `rayweld densify`: a model and its photos in, a dense workspace out. See
// docs/dense.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rayweld/context.h"
#include "rayweld/dense.h"
#include "rayweld/georeference.h"
#include "rayweld/mapper.h"
#include "rayweld/model.h"

namespace rayweld {

/// Called before the first file is staged. From then on a process that ends without unwinding
/// leaves hidden files behind, so a program should cancel through its progress callback instead.
using StagingHook = std::function<void()>;

struct DenseOptions {
  int max_side_px = 2000;  ///< Larger photos are shrunk.
  bool mesh = false;
  std::optional<int> max_triangles;
  std::optional<std::filesystem::path> masks;  ///< A folder for FindMask.
  std::optional<std::filesystem::path> mask;   ///< One for all photos, beside their own.
  std::uint64_t seed = 0;
  /// Whether unfinished maps are kept in the output folder's `store`, so that a killed run resumes.
  /// By default they are if the run is long.
  std::optional<bool> store;
  StagingHook before_staging;
  /// Where the model lies on the map. It adds fused.las, height.tif and ortho.tif.
  std::optional<Georeference> georeference;
};

struct DenseResult {
  int views = 0;  ///< Those that have a depth map.
  std::int64_t points = 0;
  std::int64_t triangles = 0;
  int reused_maps = 0;  ///< From the store, of all views and levels.
  /// If the photos gave no surface: why, and what to try. The depth maps are still written.
  std::optional<std::string> failure;
  std::vector<std::string> notices;
  std::vector<StageTime> seconds;
  std::string report_json;  ///< As `rayweld densify --json` prints it.
};

/// Takes any lenses. The result is in the model's frame, and replaces an earlier one as a whole.
DenseResult Densify(Context& context, const Model& model, const std::filesystem::path& photos,
                    const std::filesystem::path& out, const DenseOptions& options = {});

struct WorkspaceOptions {
  /// The maps are NAME.photometric.bin, as COLMAP calls those without a geometric check, and not
  /// NAME.geometric.bin. They are the same.
  bool is_photometric = false;
  std::uint64_t seed = 0;
};

/// Two parts of that job, in a folder that it or COLMAP's image_undistorter wrote. The first writes
/// the maps into `stereo`, and the second reads them.
DenseResult EstimateWorkspaceDepths(Context& context, const std::filesystem::path& workspace,
                                    const WorkspaceOptions& options = {});
PointCloud FuseWorkspace(Context& context, const std::filesystem::path& workspace,
                         const WorkspaceOptions& options = {});

}  // namespace rayweld
