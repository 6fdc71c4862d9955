#pragma once

#include <type_traits>
#include <vector>

#include "bundle/cameras/camera_problem.h"
#include "bundle/solver/schur_problem.h"

namespace rayweld {

template <class Residual>
class CameraVariant final : public CameraProblem {
 public:
  CameraVariant(Context& context, const Visibility& visibility, const Unknowns& unknowns,
                SolverRequest solver)
      : context_(context),
        visibility_(visibility),
        problem_(context, visibility, unknowns, solver) {}

  CameraProblemState state() override {
    const StateView<Residual> state = problem_.state();
    return {.points = state.points, .priors = state.priors};
  }

  void UploadViews(std::span<const FullCameraState> views) override {
    std::vector<View> own(views.size());
    for (std::size_t i = 0; i < views.size(); ++i) CopyState(views[i], own[i]);
    UploadBytes(context_, own.data(), problem_.state().views.data(), own.size() * sizeof(View));
  }

  void DownloadViews(std::span<FullCameraState> views) override {
    const std::vector<View> own = ToHost(context_, problem_.state().views);
    for (std::size_t i = 0; i < views.size(); ++i) CopyState(own[i], views[i]);
  }

  BundleSummary Minimize(const CameraObjective& objective, const Limits& limits) override {
    problem_.SetObjective({.loss = objective.loss,
                           .visibility = visibility_.view(),
                           .measurements = objective.pixels,
                           .is_fixed_point = objective.is_fixed_point,
                           .weights = objective.weights,
                           .point_priors = objective.point_priors},
                          objective.origin);
    return rayweld::Minimize(context_, problem_, limits);
  }

 private:
  using View = Residual::View;

  /// As much as both kinds of state have.
  template <class From, class To>
  static void CopyState(const From& from, To& to) {
    if constexpr (std::is_same_v<From, To>) {
      to = from;
    } else {
      const auto& k = from.intrinsics;
      to.camera_from_world = from.camera_from_world;
      to.centre = from.centre;
      to.intrinsics = {.fx = k.fx, .fy = k.fy, .cx = k.cx, .cy = k.cy, .projection = k.projection};
      for (int i = 0; i < kCommonDistortionCount; ++i)
        to.intrinsics.distortion[i] = k.distortion[i];
      to.one_focal_length = from.one_focal_length;
      to.steps_straight = from.steps_straight;
    }
  }

  Context& context_;
  const Visibility& visibility_;
  SchurProblem<Residual> problem_;
};

template <class Residual>
std::unique_ptr<CameraProblem> MakeCameraProblem(Context& context, const Visibility& visibility,
                                                 const Unknowns& unknowns, SolverRequest solver) {
  return std::make_unique<CameraVariant<Residual>>(context, visibility, unknowns, solver);
}

}  // namespace rayweld
