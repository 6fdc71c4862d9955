#include "job/sources.h"

#include <algorithm>
#include <set>
#include <string>

#include "base/require.h"
#include "ingest/cameras.h"
#include "platform/input_file.h"
#include "platform/ownership/image_folder.h"
#include "runtime/backend.h"
#include "video/keyframe_steps.h"

namespace rayweld {
namespace {

namespace fs = std::filesystem;

void AddFolder(const fs::path& folder, Sources& sources) {
  const std::vector<std::string> clips = ListClipsAlone(folder);
  if (clips.empty()) sources.folders.push_back(folder);
  for (const std::string& name : clips) sources.clips.push_back(folder / name);
}

void RequireDistinct(const std::vector<fs::path>& paths) {
  std::set<fs::path> real;
  for (const fs::path& path : paths) {
    Require(real.insert(fs::weakly_canonical(path)).second,
            "{} is in the input twice; name it once", path.string());
  }
}

/// Names for subfolders that differ, and are not hidden.
class Labels {
 public:
  fs::path For(const fs::path& source, bool is_file) {
    const fs::path path = fs::weakly_canonical(source);
    std::string base = is_file ? source.stem() : path.filename();
    if (base.empty() || base.starts_with('.')) base.insert(base.begin(), '_');
    std::string label = base;
    for (int copy = 2; !taken_.insert(label).second; ++copy)
      label = fmt::format("{}_{}", base, copy);
    return label;
  }

 private:
  std::set<std::string> taken_;
};

/// The clips of a rig run in step. All get the frames of the one that moves most.
void TakeSameFrames(std::vector<Keyframes>& clips) {
  const std::vector<int> frames = std::ranges::max_element(clips, {}, [](const Keyframes& clip) {
                                    return clip.frames.size();
                                  })->frames;
  for (Keyframes& clip : clips) {
    clip.frames.assign(frames.begin(), std::ranges::lower_bound(frames, clip.decoded));
  }
}

}  // namespace

Sources SortSources(const JobInput& input) {
  Sources sources;
  std::error_code missing;
  if (const auto* path = std::get_if<fs::path>(&input)) {
    if (fs::is_regular_file(*path, missing)) return {.clips = {*path}};
    AddFolder(*path, sources);
  } else if (const auto* paths = std::get_if<std::vector<fs::path>>(&input)) {
    Require(!paths->empty(), "the list of photos is empty; pass several overlapping ones");
    for (const fs::path& each : *paths) {
      if (fs::is_directory(each, missing)) {
        AddFolder(each, sources);
      } else if (!each.has_extension() && !each.empty() && !fs::exists(each, missing)) {
        Refuse("{}: there is no such folder or file; check the path", each.string());
      } else {
        (IsClipName(each) ? sources.clips : sources.photos).push_back(each);
      }
    }
  }
  RequireDistinct(sources.folders);
  RequireDistinct(sources.clips);
  return sources;
}

fs::path CommonFolder(const Sources& sources) {
  if (sources.folders.size() == 1 && sources.photos.empty()) return sources.folders.front();
  std::vector<fs::path> files = sources.photos;
  for (const fs::path& folder : sources.folders) files.push_back(folder / "photo");
  return files.empty() ? fs::path() : CommonFolder(files);
}

JobPhotos NameJobPhotos(const Sources& sources, const PhotoOptions& options) {
  if (sources.folders.size() == 1 && sources.photos.empty()) {
    return {.folder = sources.folders.front(),
            .names = ListJobPhotos(sources.folders.front(), options)};
  }
  std::vector<fs::path> files = sources.photos;
  for (const fs::path& folder : sources.folders) {
    for (const std::string& name : ListJobPhotos(folder, {})) files.push_back(folder / name);
  }
  return NameJobPhotos(files, options);
}

std::vector<Clip> StageSources(Context& context, const Sources& sources, const JobOptions& options,
                               StagedFolder& out, const fs::path& name) {
  for (const auto* paths : {&sources.folders, &sources.photos, &sources.clips}) {
    for (const fs::path& path : *paths) CheckImageFolder(out.folder() / name, path);
  }
  const ProgressScope progress(context.backend(), "videos");
  Labels labels;
  std::vector<std::string> names;
  std::vector<fs::path> originals;
  const auto add = [&](const JobPhotos& photos) {
    const fs::path label = labels.For(photos.folder, false);
    for (const std::string& photo : photos.names) {
      const fs::path path = photos.folder / photo;
      const auto is_within = [&](const auto& mask) { return mask && IsWithin(path, *mask); };
      if (is_within(options.photos.masks) || is_within(options.photos.mask)) continue;
      names.push_back(label / photo);
      originals.push_back(path);
    }
  };
  for (const fs::path& folder : sources.folders) add({folder, ListJobPhotos(folder, {})});
  if (!sources.photos.empty()) add(NameJobPhotos(sources.photos, {}));

  std::vector<Clip> clips;
  std::vector<Keyframes> chosen = ChooseKeyframes(context, sources.clips, options.video);
  if (!RigsOf(options.photos).empty()) TakeSameFrames(chosen);
  for (Keyframes& keyframes : chosen) {
    const fs::path& path = sources.clips[clips.size()];
    const Clip& clip = clips.emplace_back(Clip{path, labels.For(path, true), std::move(keyframes)});
    for (const int frame : clip.keyframes.frames)
      names.push_back(clip.folder / KeyframeName(frame));
  }

  const fs::path folder = StageImageFolder(out, name, names);
  for (std::size_t i = 0; i < originals.size(); ++i) {
    std::error_code error;
    fs::copy_file(originals[i], folder / names[i], error);
    if (!error) continue;
    ParseFile(originals[i], [](const InputFile&) {});  // Which says why it cannot be read, if so.
    Fail(ErrorKind::kUnwritableOutput,
         "{} cannot be copied into {}: {}; check the free space there", originals[i].string(),
         (out.folder() / name).string(), error.message());
  }
  for (const Clip& clip : clips)
    WriteKeyframes(context, clip.path, clip.keyframes.frames, folder / clip.folder);
  return clips;
}

}  // namespace rayweld
