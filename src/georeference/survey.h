// All that a job knows of where its photos were taken: GPS, a list of positions, control points.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "georeference/maps/map_frame.h"
#include "georeference/survey_lists.h"
#include "rayweld/photos.h"

namespace rayweld {

inline bool IsGeoreferenced(const PhotoOptions& options) {
  return options.georeference || options.gcp || options.geo || options.crs;
}

class Survey {
 public:
  /// Reads the lists, and throws for whatever is sure to fail. `names` are the photos'.
  Survey(const PhotoOptions& options, std::span<const std::string> names);

  /// Moves the model onto the map, unless it fails. All models get one frame. `photos` has an entry
  /// for each view.
  Georeference Place(Context& context, Model& model, std::span<const PhotoMetadata> photos,
                     const AlignOptions& options);

 private:
  using Positions = std::vector<std::optional<CameraPosition>>;

  template <class Entry>
  std::vector<Entry> Read(const std::filesystem::path& path, const auto& parse,
                          std::span<const std::string> names);
  void ChooseFrame(const Crs& from, const Vec3d& point, bool needs_map);
  Positions ListedPositions(const Model& model) const;
  Positions GpsPositions(std::span<const PhotoMetadata> photos);
  void Conclude(Model& model, Georeference& report);

  std::optional<Crs> wanted_;
  bool wants_utm_ = false;
  bool wants_positions_;
  std::optional<MapFrame> frame_;
  std::vector<ControlPoint> control_;   ///< In the frame.
  std::vector<ListedPosition> listed_;  ///< In the frame, by name.
  std::vector<std::string> notices_;    ///< For the first model.
};

}  // namespace rayweld
