#include "bundle/cameras/camera_unknowns.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "bundle/cameras/pose_unknowns.h"

namespace rayweld {
namespace {

int SlotOf(Lens lens, int parameter) {
  const int cx = Describe(lens).focal_count;
  if (parameter < cx) return parameter == 0 ? kFocal : kFocalY;
  if (parameter < cx + 2) return parameter == cx ? kCx : kCy;
  return SlotOfDistortion(parameter - cx - 2);
}

double ValueOf(const Intrinsics<double>& k, int slot) {
  std::array<double, kIntrinsicSlots> values{};
  values[kFocal] = k.fx;
  values[kFocalY] = k.fy;
  values[kCx] = k.cx;
  values[kCy] = k.cy;
  for (int i = 0; i < kMaxDistortionCount; ++i) values[SlotOfDistortion(i)] = k.distortion[i];
  return values.at(slot);
}

bool IsRefined(LensParameterKind kind, const BundleOptions& options) {
  if (kind == LensParameterKind::kImageSize) return false;
  if (kind == LensParameterKind::kFocalLength) return options.refine_focal_length;
  if (kind == LensParameterKind::kPrincipalPoint) return options.refine_principal_point;
  return options.refine_distortion;
}

/// Distortion that is free from the first step soaks up the errors of a poor start. It can then
/// fold the image over, and points that settle beyond the fold are a local minimum.
double CautionFor(LensParameterKind kind) {
  constexpr double kCaution = 3;  // Times the diagonal, which cuts a first step to a quarter.
  const bool is_in_pixels =
      kind == LensParameterKind::kFocalLength || kind == LensParameterKind::kPrincipalPoint;
  return is_in_pixels ? 0 : kCaution;
}

/// For each slot of a camera: its prior if it is refined, with a weight of zero for none.
using FreeSlots = std::array<std::optional<UnknownPrior>, kIntrinsicSlots>;

std::vector<FreeSlots> FindFreeSlots(const ProblemView& problem, const BundleOptions& options) {
  std::vector<FreeSlots> free(problem.cameras.size());
  for (std::size_t camera = 0; camera < free.size(); ++camera) {
    const Lens lens = problem.cameras[camera].lens;
    for (int parameter = 0; parameter < Describe(lens).parameter_count; ++parameter) {
      const LensParameterKind kind = ParametersOf(lens)[parameter].kind;
      if (!IsRefined(kind, options)) continue;
      free[camera][SlotOf(lens, parameter)] = UnknownPrior{.caution = CautionFor(kind)};
    }
  }
  for (const auto& [camera, parameter] : options.fixed_intrinsics) {
    free[camera][SlotOf(problem.cameras[camera].lens, parameter)].reset();
  }
  for (const IntrinsicPrior& prior : options.priors) {
    const Camera& camera = problem.cameras[prior.camera];
    std::optional<UnknownPrior>& slot = free[prior.camera][SlotOf(camera.lens, prior.parameter)];
    if (!slot) continue;
    slot = UnknownPrior{.weight = 1 / Square(prior.deviation),
                        .offset = camera.parameters[prior.parameter] - prior.mean};
  }
  return free;
}

}  // namespace

int ViewSizeNeeded(const ProblemView& problem, const BundleOptions& options) {
  const auto is_rare = [](const Camera& camera) {
    return !IsCommon(ModelOf(camera.lens).projection);
  };
  const auto is_full = [](const BundleView& view) { return view.frame || view.velocity; };
  if (std::ranges::any_of(problem.cameras, is_rare) || std::ranges::any_of(problem.views, is_full))
    return kFullViewSize;
  const auto is_general = [](const Camera& camera) { return !IsRadialLens(camera.lens); };
  if (std::ranges::any_of(problem.cameras, is_general)) return kPoseSize + kCommonSlots;
  int needed = 0;
  for (const FreeSlots& free : FindFreeSlots(problem, options)) {
    for (int slot = needed; slot < kIntrinsicSlots; ++slot) {
      if (free[slot]) needed = slot + 1;
    }
  }
  return kPoseSize + needed;
}

Unknowns NumberUnknowns(const ProblemView& problem, const BundleOptions& options, int view_size) {
  const int slots = std::min(view_size - kPoseSize, kIntrinsicSlots);
  const std::vector<FreeSlots> free = FindFreeSlots(problem, options);
  // The users of each camera's focal lengths, and then those of each camera's other parameters.
  const std::size_t cameras = problem.cameras.size();
  const auto rest_of = [&](std::size_t camera) {
    return cameras + (problem.lens_owners.empty() ? camera : problem.lens_owners[camera]);
  };
  std::vector<std::vector<std::size_t>> views_of(2 * cameras);
  for (std::size_t view = 0; view < problem.views.size(); ++view) {
    views_of[problem.views[view].camera].push_back(view);
    views_of[rest_of(problem.views[view].camera)].push_back(view);
  }
  Unknowns unknowns{.view_size = view_size};
  unknowns.of_slot.assign(problem.views.size() * unknowns.view_size, kFixedSlot);
  // Those of a camera's intrinsics that have just these users, who make them one block.
  const auto add_intrinsics = [&](std::size_t camera, const std::vector<std::size_t>& users) {
    for (int slot = 0; slot < slots; ++slot) {
      const bool is_focal = slot == kFocal || slot == kFocalY;
      const std::optional<UnknownPrior>& prior = free[camera][slot];
      if (!prior || views_of[is_focal ? camera : cameras + camera].size() != users.size()) continue;
      const int unknown = unknowns.Add(*prior);
      for (const std::size_t view : users) {
        unknowns.of_slot[view * unknowns.view_size + kPoseSize + slot] = unknown;
      }
    }
  };
  PoseUnknowns poses(problem, options, unknowns);
  for (std::size_t view = 0; view < problem.views.size(); ++view) {
    // A frame's unknowns have other users than a view's own intrinsics, and so are a block apart.
    const bool is_alone = !problem.views[view].frame;
    poses.AddPose(view);
    if (is_alone) add_intrinsics(problem.views[view].camera, {view});
    poses.AddVelocity(view);
    unknowns.EndBlock();
    if (!is_alone) add_intrinsics(problem.views[view].camera, {view});
    unknowns.EndBlock();
  }
  poses.AddMounts();
  for (std::size_t camera = 0; camera < cameras; ++camera) {
    for (const auto& users : std::set{views_of[camera], views_of[cameras + camera]}) {
      if (users.size() > 1) add_intrinsics(camera, users);
      unknowns.EndBlock();
    }
  }
  return unknowns;
}

void StoreIntrinsics(const Intrinsics<double>& k, std::span<const int> unknown_of_slot,
                     Camera& camera) {
  if (camera.lens == Lens::kEquirectangular) return;
  for (int parameter = 0; parameter < Describe(camera.lens).parameter_count; ++parameter) {
    const int slot = SlotOf(camera.lens, parameter);
    if (slot < std::ssize(unknown_of_slot) && unknown_of_slot[slot] != kFixedSlot)
      camera.parameters[parameter] = ValueOf(k, slot);
  }
}

}  // namespace rayweld
