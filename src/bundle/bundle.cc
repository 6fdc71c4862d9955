#include "rayweld/bundle.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "base/require.h"
#include "bundle/cameras/camera_problem.h"
#include "bundle/cameras/camera_states.h"
#include "bundle/cameras/camera_unknowns.h"
#include "bundle/cameras/shared_intrinsics.h"
#include "bundle/cameras/validate.h"
#include "bundle/solver/structure/observations.h"
#include "math/rank.h"
#include "runtime/memory.h"

namespace rayweld {
namespace {

using Clock = std::chrono::steady_clock;

struct Variant {
  Precision precision;
  int view_size;
  decltype(&MakeCameraProblem<FloatRadial>) make;
};

template <class Residual>
constexpr Variant VariantOf() {
  return {std::is_same_v<typename Residual::Real, float> ? Precision::kMixed : Precision::kDouble,
          Residual::kViewSize, MakeCameraProblem<Residual>};
}

const Variant& ChooseVariant(const ProblemView& problem, const BundleOptions& options) {
  static constexpr std::array kVariants{VariantOf<FloatRadial>(),  VariantOf<FloatCentred>(),
                                        VariantOf<FloatGeneral>(), VariantOf<FloatFull>(),
                                        VariantOf<DoubleRadial>(), VariantOf<DoubleFull>()};
  const int view_size = ViewSizeNeeded(problem, options);
  return *std::ranges::find_if(kVariants, [&](const Variant& variant) {
    return variant.precision == options.precision && variant.view_size >= view_size;
  });
}

/// The median of the centres of views that see anything.
Vec3d Middle(std::span<const FullCameraState> states, const Visibility& visibility) {
  Vec3d middle{};
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double> values;
    for (std::size_t view = 0; view < states.size(); ++view) {
      const bool sees = visibility.chunk_offsets()[view + 1] > visibility.chunk_offsets()[view];
      if (sees && std::isfinite(states[view].centre[axis]))
        values.push_back(states[view].centre[axis]);
    }
    if (!values.empty()) middle[axis] = Median(values);
  }
  return middle;
}

std::optional<int> FirstNonFinite(const ProblemView& problem,
                                  std::span<const FullCameraState> states) {
  for (int i = 0; i < std::ssize(problem.observations); ++i) {
    const auto& [view, point, pixel] = problem.observations[i];
    const Vec2d error = DoubleFull::Evaluate(states[view], {problem.points[point]}, {pixel});
    if (!std::isfinite(SquaredNorm(error))) return i;
  }
  return std::nullopt;
}

/// Adds to an error about memory what the whole problem takes with conjugate gradients.
template <class Work>
auto NamingTheBytes(const ProblemView& problem, const BundleOptions& options, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kOutOfMemory) throw;
    const std::size_t real = options.precision == Precision::kDouble ? 8 : 4;
    const std::size_t bytes = problem.observations.size() * (40 + 6 * real) +
                              problem.points.size() * (100 + 11 * real) +
                              problem.views.size() * 4000;
    Fail(error.kind(), "{}. With conjugate gradients this problem needs about {} bytes in all",
         error.what(), bytes);
  }
}

/// One problem on the device. Its intrinsics are shared as its views say.
class Adjustment {
 public:
  Adjustment(Context& context, const ProblemView& problem, const BundleOptions& options)
      : context_(context),
        variant_(ChooseVariant(problem, options)),
        observations_(UploadObservations(context, problem)),
        solver_(variant_.make(context, observations_.visibility,
                              NumberUnknowns(problem, options, variant_.view_size),
                              {options.linear_solver, problem.cholesky_bytes})) {
    if (!problem.weights.empty()) weights_ = ToDevice(context, problem.weights);
    if (!options.point_priors.empty()) UploadPointPriors(problem, options);
    if (options.fixed_points.empty()) return;
    std::vector<std::uint8_t> is_fixed(problem.points.size());
    for (const int point : options.fixed_points) is_fixed[point] = 1;
    is_fixed_point_ = ToDevice(context, is_fixed);
  }

  BundleSummary Solve(const ProblemView& problem, const BundleOptions& options,
                      Clock::time_point start) {
    const Unknowns unknowns = NumberUnknowns(problem, options, variant_.view_size);
    std::vector<FullCameraState> views = CameraStates(problem, options);
    const auto upload = [&](const auto& from, const auto& to) {
      UploadBytes(context_, from.data(), to.data(), std::span(from).size_bytes());
    };
    solver_->UploadViews(views);
    upload(unknowns.priors, solver_->state().priors);
    upload(problem.points, solver_->state().points);

    BundleSummary summary =
        solver_->Minimize({.loss = {.kind = options.loss, .scale = options.loss_scale_px},
                           .pixels = observations_.pixels,
                           .is_fixed_point = is_fixed_point_,
                           .weights = weights_,
                           .point_priors = {beliefs_, belief_of_point_},
                           .origin = Middle(views, observations_.visibility)},
                          {.max_iterations = options.max_iterations,
                           .cost_tolerance = options.cost_tolerance,
                           .max_seconds = options.max_seconds,
                           .start = start});
    if (summary.termination == BundleTermination::kNonFiniteCost) {
      summary.non_finite_observation = FirstNonFinite(problem, views);
    } else if (summary.final_cost < summary.initial_cost) {
      detail::CopyBytes(context_, solver_->state().points.data(), problem.points.data(),
                        problem.points.size_bytes());
      solver_->DownloadViews(views);
      StoreCameraStates(views, unknowns, problem);
    }
    return summary;
  }

 private:
  void UploadPointPriors(const ProblemView& problem, const BundleOptions& options) {
    std::vector<PointBelief> beliefs;
    std::vector<int> of_point(problem.points.size(), PointPriors::kNone);
    for (const auto& [point, mean, deviation] : options.point_priors) {
      of_point[point] = static_cast<int>(beliefs.size());
      beliefs.push_back({.point = point, .mean = {mean}});
      for (int i = 0; i < 3; ++i) beliefs.back().weight[i] = 1 / Square(deviation[i]);
    }
    beliefs_ = ToDevice(context_, beliefs);
    belief_of_point_ = ToDevice(context_, of_point);
  }

  Context& context_;
  const Variant& variant_;
  Observations observations_;
  std::unique_ptr<CameraProblem> solver_;
  Buffer<std::uint8_t> is_fixed_point_;
  Buffer<ObservationWeight> weights_;
  Buffer<PointBelief> beliefs_;
  Buffer<int> belief_of_point_;
};

/// Validates, and builds `adjustment` unless that has been done.
BundleSummary Solve(Context& context, const ProblemView& problem, const BundleOptions& options,
                    std::optional<Adjustment>& adjustment) {
  const Clock::time_point start = Clock::now();
  Validate(problem, options);
  if (problem.observations.empty()) return {};
  const auto solve = [&](const ProblemView& given, const BundleOptions& with) {
    return NamingTheBytes(given, with, [&] {
      if (!adjustment) adjustment.emplace(context, given, with);
      return adjustment->Solve(given, with, start);
    });
  };
  if (!options.share_intrinsics) return solve(problem, options);
  SharedIntrinsics shared(problem, options);
  BundleSummary summary = solve(shared.problem(), shared.options());
  if (summary.termination != BundleTermination::kNonFiniteCost) shared.Store();
  return summary;
}

ProblemView ViewOf(BundleProblem& problem) {
  return {.cameras = problem.cameras,
          .views = problem.views,
          .points = problem.points,
          .observations = problem.observations,
          .rigs = problem.rigs,
          .frames = problem.frames};
}

}  // namespace

class BundleSolver::State {
 public:
  State(Context& context, BundleProblem& problem, BundleOptions options)
      : context_(context), problem_(problem), options_(std::move(options)), shape_(Shape()) {}

  BundleSummary Solve() {
    Require(Shape() == shape_,
            "the problem's sizes, lenses, rigs or views' cameras have changed; make a new "
            "BundleSolver");
    return rayweld::Solve(context_, ViewOf(problem_), options_, adjustment_);
  }

 private:
  std::vector<std::size_t> Shape() const {
    std::vector shape{problem_.points.size(), problem_.observations.size(), problem_.views.size()};
    for (const BundleView& view : problem_.views) {
      shape.insert(shape.end(), {static_cast<std::size_t>(view.camera),
                                 static_cast<std::size_t>(view.frame.value_or(-1)),
                                 static_cast<std::size_t>(view.velocity.has_value())});
    }
    for (const RigFrame& frame : problem_.frames) shape.push_back(frame.rig);
    for (const Rig& rig : problem_.rigs) {
      for (const RigCamera& camera : rig.cameras) shape.push_back(camera.camera);
    }
    for (const Camera& camera : problem_.cameras) {
      shape.insert(shape.end(),
                   {static_cast<std::size_t>(camera.lens), static_cast<std::size_t>(camera.width),
                    static_cast<std::size_t>(camera.height)});
    }
    return shape;
  }

  Context& context_;
  BundleProblem& problem_;
  BundleOptions options_;
  std::vector<std::size_t> shape_;
  std::optional<Adjustment> adjustment_;
};

BundleSolver::BundleSolver(Context& context, BundleProblem& problem, const BundleOptions& options)
    : state_(std::make_unique<State>(context, problem, options)) {}
BundleSolver::BundleSolver(BundleSolver&&) noexcept = default;
BundleSolver& BundleSolver::operator=(BundleSolver&&) noexcept = default;
BundleSolver::~BundleSolver() = default;

BundleSummary BundleSolver::Solve() { return state_->Solve(); }

BundleSummary AdjustProblem(Context& context, const ProblemView& problem,
                            const BundleOptions& options) {
  std::optional<Adjustment> adjustment;
  return Solve(context, problem, options, adjustment);
}

BundleSummary AdjustBundle(Context& context, BundleProblem& problem, const BundleOptions& options) {
  return AdjustProblem(context, ViewOf(problem), options);
}

}  // namespace rayweld
