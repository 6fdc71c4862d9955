#include "bundle/cameras/pose_unknowns.h"

#include <algorithm>
#include <map>
#include <optional>

namespace rayweld {
namespace {

/// Two beliefs about one unknown are one of their summed weight, up to a constant cost.
void Believe(double offset, double deviation, UnknownPrior& prior) {
  const double weight = 1 / Square(deviation);
  if (weight == 0) return;
  prior.offset += (offset - prior.offset) * (weight / (prior.weight + weight));
  prior.weight += weight;
}

}  // namespace

std::vector<int> FindLeaders(const ProblemView& problem) {
  std::vector<std::optional<int>> of_frame(problem.frames.size());
  std::vector<int> leaders;
  leaders.reserve(problem.views.size());
  for (int view = 0; view < std::ssize(problem.views); ++view) {
    const std::optional<int>& frame = problem.views[view].frame;
    leaders.push_back(frame ? of_frame[*frame].value_or(view) : view);
    if (frame) of_frame[*frame] = leaders.back();
  }
  return leaders;
}

PoseUnknowns::PoseUnknowns(const ProblemView& problem, const BundleOptions& options,
                           Unknowns& unknowns)
    : problem_(problem),
      options_(options),
      unknowns_(unknowns),
      leaders_(FindLeaders(problem)),
      is_fixed_(problem.views.size()),
      pose_priors_(options.position_priors.empty() ? 0 : problem.views.size()),
      velocity_priors_(options.velocity_priors.empty() ? 0 : problem.views.size()) {
  for (const int view : options.fixed_views) is_fixed_[leaders_[view]] = true;
  for (const auto& [view, mean, deviation] : options.position_priors) {
    const Vec3d centre = Centre(ToRigid(problem.views[view].camera_from_world));
    for (int i = 0; i < 3; ++i) {
      Believe(centre[i] - mean[i], deviation[i], pose_priors_[leaders_[view]][3 + i]);
    }
  }
  for (const auto& [view, mean, angular, linear] : options.velocity_priors) {
    const Velocity now = problem.views[view].velocity.value_or(Velocity{});
    Priors& priors = velocity_priors_[leaders_[view]];
    for (int i = 0; i < 3; ++i) {
      Believe(now.angular_rad_s[i] - mean.angular_rad_s[i], angular, priors[i]);
      Believe(now.linear[i] - mean.linear[i], linear, priors[3 + i]);
    }
  }
}

void PoseUnknowns::AddPose(std::size_t view) {
  if (is_fixed_[leaders_[view]]) return;
  AddOrShare(view, leaders_[view], 0, pose_priors_.empty() ? Priors{} : pose_priors_[view]);
}

void PoseUnknowns::AddVelocity(std::size_t view) {
  const int leader = leaders_[view];
  if (!options_.refine_velocities || !problem_.views[leader].velocity || is_fixed_[leader]) return;
  AddOrShare(view, leader, kVelocitySlot,
             velocity_priors_.empty() ? Priors{} : velocity_priors_[view]);
}

void PoseUnknowns::AddMounts() {
  std::map<const RigCamera*, std::size_t> first_users;
  for (std::size_t view = 0; view < problem_.views.size(); ++view) {
    const std::optional<int>& frame = problem_.views[view].frame;
    if (!frame) continue;
    const RigCamera* mount = problem_.MountOf(view);
    if (mount == problem_.rigs[problem_.frames[*frame].rig].cameras.data() ||
        std::ranges::count(options_.refined_rig_cameras, mount->camera) == 0)
      continue;
    AddOrShare(view, first_users.try_emplace(mount, view).first->second, kMountSlot, {});
    unknowns_.EndBlock();
  }
}

void PoseUnknowns::AddOrShare(std::size_t view, std::size_t leader, int first_slot,
                              const Priors& priors) {
  const std::size_t size = unknowns_.view_size;
  for (int i = 0; i < kPoseSize; ++i) {
    unknowns_.of_slot[view * size + first_slot + i] =
        view == leader ? unknowns_.Add(priors[i])
                       : unknowns_.of_slot[leader * size + first_slot + i];
  }
}

}  // namespace rayweld
