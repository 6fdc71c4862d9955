// A SchurProblem for cameras, with the precision and the width of its blocks hidden. Each variant
// is built in a pair of files of its own, in variants/, so that a program loads only the kernels it
// uses.
#pragma once

#include <memory>
#include <span>

#include "bundle/cameras/full_reprojection.h"
#include "bundle/solver/levenberg_marquardt.h"
#include "bundle/solver/loss.h"
#include "bundle/solver/point_priors.h"
#include "bundle/solver/solver_request.h"
#include "bundle/solver/unknowns.h"

namespace rayweld {

using FloatRadial = Reprojection<float, kRadialSlots>;
using FloatCentred = Reprojection<float, kCentredSlots>;
using FloatGeneral = Reprojection<float, kCommonSlots>;
using FloatFull = FullReprojection<float>;
using DoubleRadial = Reprojection<double, kRadialSlots>;
using DoubleFull = FullReprojection<double>;

struct CameraObjective {
  RobustLoss loss;
  Span<const Vec2d> pixels;
  Span<const std::uint8_t> is_fixed_point;
  Span<const ObservationWeight> weights;
  PointPriors point_priors;
  Vec3d origin;
};

struct CameraProblemState {
  Span<Vec3d> points;
  Span<UnknownPrior> priors;
};

class CameraProblem {
 public:
  CameraProblem() = default;
  CameraProblem(const CameraProblem&) = delete;
  CameraProblem& operator=(const CameraProblem&) = delete;
  virtual ~CameraProblem() = default;

  /// Valid until the next Minimize.
  virtual CameraProblemState state() = 0;
  virtual void UploadViews(std::span<const FullCameraState> views) = 0;
  /// Into those that were uploaded.
  virtual void DownloadViews(std::span<FullCameraState> views) = 0;
  virtual BundleSummary Minimize(const CameraObjective& objective, const Limits& limits) = 0;
};

template <class Residual>
std::unique_ptr<CameraProblem> MakeCameraProblem(Context& context, const Visibility& visibility,
                                                 const Unknowns& unknowns, SolverRequest solver);

}  // namespace rayweld
