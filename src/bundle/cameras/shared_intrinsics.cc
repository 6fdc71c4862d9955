#include "bundle/cameras/shared_intrinsics.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace rayweld {

SharedIntrinsics::SharedIntrinsics(const ProblemView& given, BundleOptions options)
    : given_(given), options_(std::move(options)), views_(given.views.begin(), given.views.end()) {
  std::map<std::tuple<Lens, int, int, std::array<double, 2>>, int> groups;
  std::vector<std::vector<const Camera*>> members;
  for (const Camera& camera : given.cameras) {
    const auto [entry, is_new] =
        groups.try_emplace({camera.lens, camera.width, camera.height, camera.readout_s},
                           static_cast<int>(members.size()));
    if (is_new) members.emplace_back();
    members[entry->second].push_back(&camera);
    group_of_.push_back(entry->second);
  }
  for (std::vector<const Camera*>& group : members) {
    Camera& shared = cameras_.emplace_back(*group.front());
    for (int i = 0; i < kMaxLensParameters; ++i) {
      const auto middle = group.begin() + std::ssize(group) / 2;
      std::ranges::nth_element(group, middle, [i](const Camera* a, const Camera* b) {
        return std::strong_order(a->parameters[i], b->parameters[i]) < 0;
      });
      shared.parameters[i] = (*middle)->parameters[i];
    }
  }
  for (BundleView& view : views_) {
    rig_cameras_.push_back(std::exchange(view.camera, group_of_[view.camera]));
  }
  for (IntrinsicPrior& prior : options_.priors) prior.camera = group_of_[prior.camera];
  for (auto& [camera, parameter] : options_.fixed_intrinsics) {
    cameras_[group_of_[camera]].parameters[parameter] = given.cameras[camera].parameters[parameter];
    camera = group_of_[camera];
  }
}

void SharedIntrinsics::Store() const {
  for (std::size_t view = 0; view < views_.size(); ++view) {
    given_.views[view].camera_from_world = views_[view].camera_from_world;
    given_.views[view].velocity = views_[view].velocity;
  }
  for (std::size_t camera = 0; camera < group_of_.size(); ++camera) {
    given_.cameras[camera].parameters = cameras_[group_of_[camera]].parameters;
  }
}

}  // namespace rayweld
