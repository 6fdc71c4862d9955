// Bundle adjustment: Levenberg-Marquardt on the reprojection error of cameras and points.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "rayweld/camera.h"
#include "rayweld/context.h"
#include "rayweld/model.h"

namespace rayweld {

struct BundleView {
  int camera = 0;  ///< An index into BundleProblem::cameras. Views of one camera share intrinsics.
  Pose camera_from_world;
  /// An index into BundleProblem::frames. The first view of a frame gives it its pose and velocity.
  std::optional<int> frame;
  std::optional<Velocity> velocity;  ///< It counts where the camera has a readout_s.
};

struct BundleObservation {
  int view = 0;
  int point = 0;
  std::array<double, 2> pixel{};
};

/// Observations may come in any order; sorted by point is fastest.
struct BundleProblem {
  std::vector<Camera> cameras;
  std::vector<BundleView> views;
  std::vector<std::array<double, 3>> points;
  std::vector<BundleObservation> observations;
  std::vector<Rig> rigs;
  std::vector<RigFrame> frames;
};

/// Applied to each observation's squared error s, with scale c, as in Ceres.
enum class Loss : std::uint8_t {
  kSquared,  ///< s
  kHuber,    ///< s up to c², then 2 c sqrt(s) - c²
  kCauchy,   ///< c² log(1 + s / c²)
};

/// A belief that a parameter lies within about `deviation` of `mean`. It adds
/// ((value - mean) / deviation)² / 2 to the cost.
struct IntrinsicPrior {
  int camera = 0;
  int parameter = 0;  ///< An index into Camera::parameters.
  double mean = 0;
  double deviation = 1;
};

/// Such a belief about where a view's camera stands, along each of the world's axes. An infinite
/// deviation leaves that axis free. As for all priors, a deviation counts as one pixel does.
struct PositionPrior {
  int view = 0;
  std::array<double, 3> mean{};
  std::array<double, 3> deviation{1, 1, 1};
};

/// The same about a point, such as a surveyed one. A point has at most one.
struct PointPrior {
  int point = 0;
  std::array<double, 3> mean{};
  std::array<double, 3> deviation{1, 1, 1};
};

struct VelocityPrior {
  int view = 0;
  Velocity mean;
  double angular_deviation_rad_s = 1;
  double linear_deviation = 1;
};

struct FixedIntrinsic {
  int camera = 0;
  int parameter = 0;  ///< An index into Camera::parameters.
};

/// How each step's equations are solved once the points are eliminated.
enum class LinearSolver : std::uint8_t {
  kAuto,      ///< Cholesky where it is cheap, or once conjugate gradients have proved dearer.
  kCholesky,  ///< Sparse and exact. For up to some hundreds of views, and for sequences.
  kConjugateGradients,  ///< Matrix-free, with a block for each view as the preconditioner.
};

enum class Precision : std::uint8_t {
  kMixed,   ///< Jacobians and their products in single precision; state and cost in double.
  kDouble,  ///< Everything in double.
};

struct BundleOptions {
  Loss loss = Loss::kSquared;
  double loss_scale_px = 1;

  bool refine_focal_length = true;
  bool refine_principal_point = false;
  bool refine_distortion = true;
  /// Cameras of one lens and size get one set of intrinsics, which starts from their median.
  bool share_intrinsics = false;
  /// What is fixed keeps its bits.
  std::vector<int> fixed_views;
  std::vector<int> fixed_points;
  std::vector<FixedIntrinsic> fixed_intrinsics;
  std::vector<IntrinsicPrior> priors;

  int max_iterations = 100;
  /// Stop when a step lowers the cost by less than this part of it.
  double cost_tolerance = 1e-6;
  /// A limit on time makes the result depend on the machine's load.
  std::optional<double> max_seconds;

  LinearSolver linear_solver = LinearSolver::kAuto;
  Precision precision = Precision::kMixed;
  std::vector<PositionPrior> position_priors;
  std::vector<PointPrior> point_priors;
  /// The cameras whose pose in their rig is refined. A rig's reference camera has none.
  std::vector<int> refined_rig_cameras;
  /// Of the views that have one. Without priors, the velocities can flatten a scene.
  bool refine_velocities = false;
  std::vector<VelocityPrior> velocity_priors;
};

enum class BundleTermination : std::uint8_t {
  kConverged,
  kIterationLimit,
  kTimeLimit,
  kNonFiniteCost,  ///< At the start, as when a point lies in a camera's focal plane.
};

struct BundleIteration {
  double cost = 0;        ///< The lowest so far.
  double seconds = 0;     ///< Since the call began, set-up included.
  int cg_iterations = 0;  ///< 0 for a step by Cholesky.
};

/// Cost is half the sum of all observations' losses, points behind a camera included.
struct BundleSummary {
  double initial_cost = 0;
  double final_cost = 0;
  BundleTermination termination = BundleTermination::kConverged;
  std::vector<BundleIteration> iterations;
  std::optional<int>
      non_finite_observation;  ///< The first, with BundleTermination::kNonFiniteCost.
};

/// Keeps a problem's observations and the solver's structures on the device, to adjust it from
/// several starts. The context and the problem must outlive it.
class BundleSolver {
 public:
  BundleSolver(Context& context, BundleProblem& problem, const BundleOptions& options = {});
  BundleSolver(BundleSolver&&) noexcept;
  BundleSolver& operator=(BundleSolver&&) noexcept;
  BundleSolver(const BundleSolver&) = delete;
  BundleSolver& operator=(const BundleSolver&) = delete;
  ~BundleSolver();

  /// Adjusts the problem from the poses, intrinsics and points that it holds now. Nothing else in
  /// it may have changed.
  BundleSummary Solve();

 private:
  class State;
  std::unique_ptr<State> state_;
};

BundleSummary AdjustBundle(Context& context, BundleProblem& problem,
                           const BundleOptions& options = {});

/// Also updates each point's error_px.
BundleSummary AdjustBundle(Context& context, Model& model, const BundleOptions& options = {});

}  // namespace rayweld
