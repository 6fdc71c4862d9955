// View graph calibration for lenses that a pinhole cannot stand for. They have no fundamental
// matrix, so candidates are tried in turn, and the one whose essential matrices fit most wins.
#pragma once

#include "sfm/mapper_context.h"

namespace rayweld {

/// Gives each wide lens without a prior its focal length. FOV's omega, EUCM's alpha and a division
/// model's k are found too, unless they were given or are held. If the mapper may choose lenses,
/// it takes OPENCV_FISHEYE for round pictures that fit it better.
void CalibrateWideLenses(Cpu& cpu, const DeviceMatches& on_device, const MapperOptions& options,
                         Capture& capture);

}  // namespace rayweld
