// The whole job behind `rayweld reconstruct`, `rayweld demo` and Python's `reconstruct`: inputs and
// options in, an output folder and a report out. See docs/command-line.md.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "rayweld/densify.h"
#include "rayweld/keyframes.h"
#include "rayweld/photos.h"
#include "rayweld/pose_error.h"
#include "rayweld/synthetic.h"

namespace rayweld {

struct NamedMatches {
  std::string first;
  std::string second;
  std::vector<Match> matches;  ///< They may hold outliers.
};

/// Photos whose keypoints and matches come from another program, such as hloc or LightGlue.
struct MatchedPhotos {
  std::filesystem::path folder;
  /// By each photo's name within the folder, in its pixels as stored. Other photos are not used.
  std::map<std::string, std::vector<std::array<float, 2>>> keypoints;
  std::vector<NamedMatches> pairs;
};

/// Photos that the job renders into `images`, with their cameras in `truth`.
struct RenderedPhotos {
  CaptureOptions capture;
  bool render_only = false;
};

/// A folder or a video; a list of folders, videos and photos, which give one model; or pixels,
/// which become `images`/000000.png and so on. A folder that holds clips and no photos counts as
/// those clips. Listed photos are named from the deepest folder that holds them all. With a clip
/// among them, each source gets a subfolder of `images` instead.
using JobInput = std::variant<std::filesystem::path, std::vector<std::filesystem::path>,
                              std::vector<ImageView>, MatchedPhotos, RenderedPhotos>;

/// Whether features and matches are kept in the output folder's `store`.
enum class StoreUse : std::uint8_t {
  kAuto,  ///< If the run is long, or the store is there already.
  kYes,
  kNo,
};

struct JobOptions {
  PhotoOptions photos;  ///< A `store` here takes the place of the output folder's.
  StoreUse store = StoreUse::kAuto;
  bool text = false;       ///< Also writes each model as text.
  bool undistort = false;  ///< Also writes what trainers read.
  std::vector<int> downscales;
  KeyframeOptions video;
  StagingHook before_staging;
  bool tum = false;  ///< Also writes trajectory.txt, as a job with a rig always does.
  /// Goes on as Densify does, with the first model and into `dense`. So does `mesh`.
  bool dense = false;
  bool mesh = false;
  std::optional<int> max_side_px;  ///< These two as in DenseOptions.
  std::optional<int> max_triangles;
};

/// One of several sources, if it is a video.
struct Clip {
  std::filesystem::path path;
  std::filesystem::path folder;  ///< Of its frames, within `images`.
  Keyframes keyframes;
};

struct JobResult {
  PhotoReconstruction reconstruction;
  std::optional<Keyframes> video;  ///< If that was the only input.
  std::vector<Clip> clips;
  /// Whether photos were added to an earlier model in the output folder, and it has that one's
  /// frame.
  bool keeps_frame = false;
  std::optional<PoseError> pose_error;  ///< Of rendered photos.
  /// False without an output folder, and if a failure would have replaced an earlier model.
  bool is_written = false;
  std::vector<std::filesystem::path> model_folders;  ///< Within the output folder.
  std::vector<std::string>
      notices;  ///< Such as of a damaged video. They do not change the verdict.
  double total_seconds = 0;
  std::string report_json;  ///< As in report.json.
  std::optional<DenseResult> dense;
};

/// Photos that give no model are a `failure` of the reconstruction, not an exception. A file in the
/// way that rayweld did not write is refused before the work.
JobResult RunJob(Context& context, const JobInput& input,
                 const std::optional<std::filesystem::path>& out, const JobOptions& options = {});

/// Throws as RunJob would for wrong options or a file in the way. For a job whose work begins
/// elsewhere.
void CheckJob(const JobInput& input, const std::filesystem::path& out,
              const JobOptions& options = {});

}  // namespace rayweld
