#pragma once

#include <string>

#include "rayweld/mesh.h"
#include "rayweld/photos.h"
#include "runtime/cpu.h"

namespace rayweld {

/// A dense result, small enough for the page.
struct DensePreview {
  static constexpr std::size_t kPoints = 120'000;
  static constexpr int kTriangles = 70'000;

  PointCloud cloud;
  Mesh mesh;
  std::int64_t all_points = 0;
  std::int64_t all_triangles = 0;
  double seconds = 0;
};

/// What WriteReportPage writes.
std::string ReportPage(Cpu& cpu, const PhotoReconstruction& job,
                       const DensePreview* dense = nullptr);

/// A job with nothing but this model.
PhotoReconstruction JobOfModel(Model model);

}  // namespace rayweld
