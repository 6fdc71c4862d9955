// The flags of `rayweld adjust` that become BundleOptions.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rayweld/bal.h"
#include "rayweld/model.h"
#include "shell/command.h"

namespace rayweld::cli {

class AdjustFlags {
 public:
  std::vector<Argument> WithOptions(std::vector<Argument> arguments);

  bool splits_cameras() const { return intrinsics_ == "per-image"; }
  bool ignores_rigs() const { return rigs_ == "ignore" || splits_cameras(); }
  /// A BAL file's cameras and points go by their index, and a model's images and points by id.
  BundleOptions For(const BalProblem& problem) const;
  BundleOptions For(const Model& model) const;

 private:
  /// What the flags can name in one problem.
  struct Names;
  BundleOptions For(const Names& names) const;

  std::string loss_ = "squared";
  float loss_scale_px_ = 1;
  std::string intrinsics_ = "as-given";
  std::string rigs_ = "keep";
  bool refine_principal_point_ = false;
  std::string fixed_cameras_;
  std::string fixed_points_;
  std::string fixed_intrinsics_;
  std::string priors_;
  int max_iterations_ = BundleOptions().max_iterations;
  std::optional<float> max_seconds_;
  std::optional<float> tolerance_;
  std::string linear_solver_ = "auto";
  bool fp64_ = false;
};

}  // namespace rayweld::cli
