#include "codecs/xmp.h"

#include <cmath>

#include "fuzz/targets.h"

namespace rayweld::fuzz {

void Xmp(std::string_view bytes) {
  PhotoMetadata metadata;
  AddXmp(bytes, 640, 320, metadata);
  const GpsFix gps = metadata.gps.value_or(GpsFix());
  Check(std::abs(gps.latitude_deg) <= 90 && std::abs(gps.longitude_deg) <= 180);
  Check(gps.horizontal_accuracy_m.value_or(1) > 0 && gps.vertical_accuracy_m.value_or(1) > 0);
  const auto [yaw, pitch, roll] = metadata.gimbal.value_or(GimbalAngles());
  Check(std::isfinite(yaw + pitch + roll + gps.altitude_m.value_or(0) +
                      metadata.speed_m_s.value_or(0)));
  Check(!(metadata.is_panorama && metadata.is_partial_panorama));
}

}  // namespace rayweld::fuzz
