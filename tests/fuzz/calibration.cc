#include <algorithm>
#include <cmath>

#include "fuzz/targets.h"
#include "math/matrix.h"
#include "rayweld/rig.h"

namespace rayweld::fuzz {

void Calibration(std::string_view bytes) {
  const auto is_finite = [](double value) { return std::isfinite(value); };
  for (const RigConfiguration& rig : ReadRigConfigurations(AsFile(bytes))) {
    Check(!rig.cameras.empty());
    for (const ConfiguredCamera& camera : rig.cameras) {
      Check(!camera.image_prefixes.empty() && is_finite(camera.baseline_m.value_or(0)));
      const Pose pose = camera.camera_from_rig.value_or(Pose());
      Check(std::abs(Norm(Vec<double, 4>{pose.rotation}) - 1) < 1e-6);
      Check(is_finite(Norm(Vec3d{pose.translation})));
      const Camera lens = camera.calibration.value_or(Camera());
      Check(std::ranges::all_of(lens.parameters, is_finite) && lens.width >= 0 && lens.height >= 0);
    }
  }
}

}  // namespace rayweld::fuzz
