#pragma once

#include <vector>

#include "bundle/cameras/problem_view.h"

namespace rayweld {

/// A stand-in for a problem, in which cameras of one lens and size are one.
class SharedIntrinsics {
 public:
  SharedIntrinsics(const ProblemView& given, BundleOptions options);

  ProblemView problem() {
    return {.cameras = cameras_,
            .views = views_,
            .points = given_.points,
            .observations = given_.observations,
            .rigs = given_.rigs,
            .frames = given_.frames,
            .rig_cameras = rig_cameras_};
  }
  const BundleOptions& options() const { return options_; }
  /// Writes the stand-in's poses and intrinsics to the given problem.
  void Store() const;

 private:
  ProblemView given_;
  BundleOptions options_;
  std::vector<int> group_of_;
  std::vector<Camera> cameras_;
  std::vector<BundleView> views_;
  std::vector<int> rig_cameras_;
};

}  // namespace rayweld
