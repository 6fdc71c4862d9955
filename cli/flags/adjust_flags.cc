#include "flags/adjust_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>

#include "rayweld/error.h"
#include "rayweld/lens_parameters.h"
#include "rayweld/rig.h"

namespace rayweld::cli {
namespace {

struct Parameter {
  int camera;
  int index;
  std::string_view name;
  double value;
};

[[noreturn]] void Reject(std::string_view flag, std::string_view word, std::string_view remedy) {
  throw Error(ErrorKind::kInvalidArgument, fmt::format("{} holds \"{}\"; {}", flag, word, remedy));
}

std::vector<std::string_view> SplitAt(char separator, std::string_view list) {
  std::vector<std::string_view> words;
  while (!list.empty()) {
    words.push_back(list.substr(0, list.find(separator)));
    list.remove_prefix(std::min(list.size(), words.back().size() + 1));
  }
  return words;
}

template <class Number>
bool Parse(std::string_view word, Number& number) {
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  return error == std::errc() && end == word.end();
}

/// The indices of the ids that a list such as "0,4-9" or "all" names.
std::vector<int> Select(std::string_view flag, std::string_view list,
                        std::span<const std::uint64_t> ids) {
  std::vector<int> chosen;
  for (const std::string_view word : SplitAt(',', list)) {
    std::uint64_t first = 0;
    std::uint64_t last = UINT64_MAX;
    const std::size_t dash = word.find('-');
    if (word != "all" &&
        (!Parse(word.substr(0, dash), first) || !Parse(word.substr(dash + 1), last))) {
      Reject(flag, word, "pass all, or a list such as 0,4-9");
    }
    const std::size_t before = chosen.size();
    for (int i = 0; i < std::ssize(ids); ++i) {
      if (ids[i] >= first && ids[i] <= last) chosen.push_back(i);
    }
    if (chosen.size() == before) Reject(flag, word, "pass one that the problem has");
  }
  return chosen;
}

std::vector<Parameter> Select(std::string_view flag, std::string_view name,
                              std::span<const Parameter> parameters) {
  std::vector<Parameter> chosen;
  std::ranges::copy_if(parameters, std::back_inserter(chosen), [&](const Parameter& parameter) {
    // So that one name serves a model with several lenses, f includes fx and fy, and k1 includes k.
    return name == "all" || name == parameter.name || (name == "f" && parameter.name[0] == 'f') ||
           (name == "k1" && parameter.name == "k");
  });
  if (chosen.empty())
    Reject(flag, name, "pass all, or a parameter of the problem's lenses, such as f or k1");
  return chosen;
}

}  // namespace

struct AdjustFlags::Names {
  std::vector<std::uint64_t> views;
  std::vector<std::uint64_t> points;
  std::vector<Parameter> parameters;
};

std::vector<Argument> AdjustFlags::WithOptions(std::vector<Argument> arguments) {
  arguments.insert(
      arguments.end(),
      {{"--loss", &loss_, "What an error costs", {"squared", "huber", "cauchy"}},
       {"--loss-scale", &loss_scale_px_, "Where a robust loss bends, in pixels"},
       {"--intrinsics",
        &intrinsics_,
        "Which images share them",
        {"as-given", "shared", "per-image"}},
       {"--rigs",
        &rigs_,
        "What becomes of the cameras' poses in a model's rigs",
        {"keep", "refine", "ignore"},
        false,
        false},
       {"--refine-principal-point", &refine_principal_point_, "Also adjust cx and cy"},
       {"--fix-cameras", &fixed_cameras_, "Poses to keep: all, or ids such as 0,4-9"},
       {"--fix-points", &fixed_points_, "Points to keep: all, or ids"},
       {"--fix-intrinsics", &fixed_intrinsics_, "Parameters to keep: all, or names such as f,k2"},
       {"--prior", &priors_, "How far parameters may stray from their start, such as f=20,k1=0.01"},
       {"--max-iterations", &max_iterations_, "The most steps to try"},
       {"--max-seconds", &max_seconds_, "Stop after this long"},
       {"--tolerance", &tolerance_,
        "Stop when a step gains less than this part of the cost (1e-6)"},
       {"--linear-solver", &linear_solver_, "How to solve each step", {"auto", "cholesky", "cg"}},
       {"--fp64", &fp64_, "Use double precision throughout"}});
  return arguments;
}

BundleOptions AdjustFlags::For(const BalProblem& problem) const {
  Names names{.views = std::vector<std::uint64_t>(problem.cameras.size()),
              .points = std::vector<std::uint64_t>(problem.points.size())};
  std::iota(names.views.begin(), names.views.end(), 0);
  std::iota(names.points.begin(), names.points.end(), 0);
  for (int camera = 0; camera < std::ssize(problem.cameras); ++camera) {
    for (int i = 0; const char* name : {"f", "k1", "k2"}) {
      names.parameters.push_back({camera, i, name, problem.cameras[camera].intrinsics[i]});
      ++i;
    }
  }
  return For(names);
}

BundleOptions AdjustFlags::For(const Model& model) const {
  Names names;
  for (const View& view : model.views) names.views.push_back(view.id);
  for (const Point& point : model.points) names.points.push_back(point.id);
  for (int index = 0; index < std::ssize(model.cameras); ++index) {
    const Camera& camera = model.cameras[index];
    for (int i = 0; i < Describe(camera.lens).parameter_count; ++i) {
      names.parameters.push_back(
          {index, i, ParametersOf(camera.lens)[i].name, camera.parameters[i]});
    }
  }
  BundleOptions options = For(names);
  if (rigs_ == "refine") options.refined_rig_cameras = MountedCameras(model);
  return options;
}

BundleOptions AdjustFlags::For(const Names& names) const {
  BundleOptions options{.loss_scale_px = loss_scale_px_,
                        .refine_principal_point = refine_principal_point_,
                        .share_intrinsics = intrinsics_ == "shared",
                        .fixed_views = Select("--fix-cameras", fixed_cameras_, names.views),
                        .fixed_points = Select("--fix-points", fixed_points_, names.points),
                        .max_iterations = max_iterations_,
                        .max_seconds = max_seconds_,
                        .precision = fp64_ ? Precision::kDouble : Precision::kMixed};
  if (tolerance_) options.cost_tolerance = *tolerance_;
  if (loss_ == "huber") options.loss = Loss::kHuber;
  if (loss_ == "cauchy") options.loss = Loss::kCauchy;
  if (linear_solver_ == "cholesky") options.linear_solver = LinearSolver::kCholesky;
  if (linear_solver_ == "cg") options.linear_solver = LinearSolver::kConjugateGradients;
  for (const std::string_view name : SplitAt(',', fixed_intrinsics_)) {
    for (const Parameter& parameter : Select("--fix-intrinsics", name, names.parameters)) {
      options.fixed_intrinsics.push_back({parameter.camera, parameter.index});
    }
  }
  for (const std::string_view word : SplitAt(',', priors_)) {
    const std::vector<std::string_view> sides = SplitAt('=', word);
    double deviation = 0;
    if (sides.size() != 2 || !Parse(sides[1], deviation)) {
      Reject("--prior", word, "pass names and deviations, such as f=20,k1=0.01");
    }
    for (const Parameter& parameter : Select("--prior", sides[0], names.parameters)) {
      options.priors.push_back({parameter.camera, parameter.index, parameter.value, deviation});
    }
  }
  return options;
}

}  // namespace rayweld::cli
