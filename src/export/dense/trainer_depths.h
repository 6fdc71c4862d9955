// A dense workspace as gaussian-splatting and nerfstudio read it; see docs/dense.md.
#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <vector>

#include "export/transforms.h"
#include "rayweld/dense.h"
#include "rayweld/files.h"

namespace rayweld {

/// An even sample of up to `count` points, which are as much larger as they are fewer.
PointCloud ThinCloud(const PointCloud& cloud, std::size_t count);

class TrainerDepths {
 public:
  static constexpr std::array kFiles{
      "depths",          "depths_npy",   "sparse/0/depth_params.json", "sparse/0/points3D.ply",
      "transforms.json", "sparse_pc.ply"};

  /// Whether no two views' names differ only in their extensions, which trainers cut off.
  static bool Suits(const Model& model);

  /// Stages the folders. `model` must outlive this.
  TrainerDepths(const Model& model, StagedFolder& out);

  /// May be called for several views at once.
  void Write(int view, std::span<const float> depths);
  void Finish(const PointCloud& cloud, WorldUp up) const;

 private:
  const Model& model_;
  std::filesystem::path stage_;
  std::vector<double> scales_;  ///< The inverse depth that white stands for, in each view.
};

}  // namespace rayweld
