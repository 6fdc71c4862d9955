// The unknowns of where cameras are: poses and velocities, which the views of a frame share, and
// the cameras' poses in their rigs.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "bundle/cameras/full_reprojection.h"
#include "bundle/cameras/problem_view.h"
#include "bundle/solver/unknowns.h"

namespace rayweld {

/// For each view, the first one of its frame, or else itself.
std::vector<int> FindLeaders(const ProblemView& problem);

/// Add each view's pose and velocity in the order of the views.
class PoseUnknowns {
 public:
  PoseUnknowns(const ProblemView& problem, const BundleOptions& options, Unknowns& unknowns);

  void AddPose(std::size_t view);
  void AddVelocity(std::size_t view);
  void AddMounts();

 private:
  using Priors = std::array<UnknownPrior, kPoseSize>;

  void AddOrShare(std::size_t view, std::size_t leader, int first_slot, const Priors& priors);

  const ProblemView& problem_;
  const BundleOptions& options_;
  Unknowns& unknowns_;
  std::vector<int> leaders_;
  std::vector<bool>
      is_fixed_;  ///< By leader, as are the priors. Those are empty if there are none.
  std::vector<Priors> pose_priors_;
  std::vector<Priors> velocity_priors_;
};

}  // namespace rayweld
