// Which way is up.
#pragma once

#include <span>
#include <vector>

#include "sfm/mapper_context.h"
#include "sfm/scene.h"

namespace rayweld {

/// The rotation into a frame with gravity along +y, in which the first photo faces +z.
///
/// Gravity is the direction that best suits how people take photos, and what of: the rows of a
/// photo are level, the camera's path is level, and flat surfaces are level or plumb. Each of these
/// often fails, so their losses are bounded, and the whole sphere is searched.
Mat3d UprightFromWorld(const MapperContext& mapper, const Scene& scene);

struct SceneDirections {
  Vec3d down{};                ///< Found as above.
  Vec3d right{};               ///< The mean direction of the photos' rows.
  std::vector<Vec3d> normals;  ///< Of flat patches.
};

/// The same of a finished model, which must have a view. `photos` is empty, or has an entry for
/// each.
SceneDirections FindDirections(Cpu& cpu, const Model& model, std::span<const PhotoMetadata> photos);

}  // namespace rayweld
