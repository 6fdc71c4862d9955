#include "rayweld/model_transform.h"

#include "math/rigid.h"

namespace rayweld {

void TransformModel(Model& model, const Similarity& new_from_old) {
  const double scale = new_from_old.scale;
  const Rigid3d new_from_scaled = ToRigid(new_from_old.motion);
  for (Point& point : model.points) {
    point.position = (new_from_scaled * (scale * Vec3d{point.position})).entries;
  }
  for (View& view : model.views) {
    Rigid3d camera_from_scaled = ToRigid(view.camera_from_world);
    camera_from_scaled.translation *= scale;
    view.camera_from_world = ToPose(camera_from_scaled * Inverse(new_from_scaled));
    if (auto& velocity = view.velocity) {
      velocity = {(new_from_scaled.rotation * Vec3d{velocity->angular_rad_s}).entries,
                  (new_from_scaled.rotation * (scale * Vec3d{velocity->linear})).entries};
    }
  }
  for (Rig& rig : model.rigs) {
    for (RigCamera& camera : rig.cameras) {
      for (double& value : camera.camera_from_rig.translation) value *= scale;
    }
  }
}

}  // namespace rayweld
