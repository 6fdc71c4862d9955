// The first guess of each photo's intrinsics, and of the rig that took it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "rayweld/photos.h"
#include "rayweld/rig.h"

namespace rayweld {

/// Checks as much of the options about cameras as needs no photo.
void ValidateCameraParameters(const PhotoOptions& options);

/// Throws if the options give two photos of different sizes one camera, or a calibration that does
/// not fit them.
void RequireSharable(const PhotoNote& first, const PhotoNote& other, const PhotoOptions& options);

/// Those of `rig`, or else a `calibration` of several cameras.
std::vector<RigConfiguration> RigsOf(const PhotoOptions& options);

/// Throws if the photos' names do not fit those rigs.
void RequireRigNames(std::span<const std::string> names, const PhotoOptions& options);

/// Unless the options say otherwise, photos share a camera if they agree in make, model, size and
/// focal length. Throws if the options do not fit the photos.
Capture GuessCameras(std::span<const PhotoNote> photos, const PhotoOptions& options);

/// The mapper may overrule only what was guessed.
MapperOptions MapperOptionsFor(const PhotoOptions& options);

}  // namespace rayweld
