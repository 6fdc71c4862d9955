// Finds what travels with a 360° camera: its pole or tripod, a car's roof, whoever carries it.
#pragma once

#include <filesystem>

#include "rayweld/context.h"
#include "rayweld/image.h"
#include "rayweld/model.h"

namespace rayweld {

/// A small kGrey8 panorama that is black over those things, for all views of one camera. It is
/// white throughout if there are too few views to tell.
HostImage FindOperatorMask(Context& context, const Model& model, int camera,
                           const std::filesystem::path& photos);

}  // namespace rayweld
